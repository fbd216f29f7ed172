package cl

// Constants of the OpenCL specification, named as there without CL_.
const (
	PlatformName = 0x0902

	DeviceTypeCPU = 1 << 1
	DeviceTypeGPU = 1 << 2
	DeviceTypeAll = 0xffffffff

	DeviceType                  = 0x1000
	DeviceMaxComputeUnits       = 0x1002
	DeviceMaxWorkGroupSize      = 0x1004
	DeviceMaxWorkItemSizes      = 0x1005
	DeviceAddressBits           = 0x100d
	DeviceMaxMemAllocSize       = 0x1010
	DeviceMaxParameterSize      = 0x1017
	DeviceSingleFPConfig        = 0x101b
	DeviceGlobalMemSize         = 0x101f
	DeviceMaxConstantBufferSize = 0x1020
	DeviceMaxConstantArgs       = 0x1021
	DeviceLocalMemSize          = 0x1023
	DeviceEndianLittle          = 0x1026
	DeviceName                  = 0x102b
	DriverVersion               = 0x102d
	DeviceProfile               = 0x102e
	DeviceVersion               = 0x102f
	DeviceExtensions            = 0x1030

	FPDenorm        = 1 << 0
	FPExactDivision = 1 << 7
	FPFMA           = 1 << 5

	DevicePlatform                   = 0x1031
	DeviceSVMCapabilities            = 0x1053
	DeviceILVersion                  = 0x105b
	DeviceNonUniformWorkGroupSupport = 0x1065

	QueueOutOfOrder = 1 << 0
	QueueProfiling  = 1 << 1
	QueueContext    = 0x1090
	QueueDevice     = 0x1091
	QueueProperties = 0x1093

	MemReadWrite           = 1 << 0
	MemUseHostPtr          = 1 << 3
	MemAllocHostPtr        = 1 << 4
	MapReadWrite           = 1<<0 | 1<<1
	MemObjectBuffer        = 0x10f0
	MemObjectImage2D       = 0x10f1
	MemObjectImage3D       = 0x10f2
	MemType                = 0x1100
	MemSize                = 0x1102
	MemHostPtr             = 0x1103
	MemContext             = 0x1106
	MemAssociatedMemObject = 0x1107

	KernelExecInfoSVMPtrs = 0x11b6

	EventCommandExecutionStatus = 0x11d3
	ProfilingCommandStart       = 0x1282
	ProfilingCommandEnd         = 0x1283

	ProgramBinarySizes = 0x1165
	ProgramBinaries    = 0x1166
	ProgramKernelNames = 0x1168
	ProgramBuildLog    = 0x1183

	KernelNumArgs             = 0x1191
	KernelArgAddressQualifier = 0x1196
	KernelArgTypeName         = 0x1198
	KernelArgName             = 0x119a
	KernelArgAddressGlobal    = 0x119b
	KernelArgAddressLocal     = 0x119c
	KernelArgAddressConstant  = 0x119d

	KernelWorkGroupSize        = 0x11b0
	KernelCompileWorkGroupSize = 0x11b1
	KernelLocalMemSize         = 0x11b2
)
