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
	DeviceLocalMemSize          = 0x1023
	DeviceEndianLittle          = 0x1026
	DeviceName                  = 0x102b
	DriverVersion               = 0x102d
	DeviceVersion               = 0x102f
	DeviceExtensions            = 0x1030

	FPDenorm = 1 << 0
	FPFMA    = 1 << 5

	MemReadWrite = 1 << 0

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
