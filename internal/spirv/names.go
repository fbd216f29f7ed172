package spirv

// Opcodes, as the specification numbers them.
const (
	opName               = 5
	opExtension          = 10
	opMemoryModel        = 14
	opEntryPoint         = 15
	opExecutionMode      = 16
	opTypeVoid           = 19
	opTypeBool           = 20
	opTypeInt            = 21
	opTypeFloat          = 22
	opTypeVector         = 23
	opTypeImage          = 25
	opTypeSampler        = 26
	opTypeArray          = 28
	opTypeStruct         = 30
	opTypePointer        = 32
	opTypePipe           = 38
	opConstantTrue       = 41
	opSpecConstantTrue   = 48
	opSpecConstantFalse  = 49
	opSpecConstant       = 50
	opFunction           = 54
	opFunctionParameter  = 55
	opFunctionEnd        = 56
	opFunctionCall       = 57
	opVariable           = 59
	opDecorate           = 71
	opGroupDecorate      = 74
	opConvertFToU        = 109
	opFConvert           = 115
	opExecutionModeID    = 331
	opTypeUntypedPointer = 4417
)

// Decorations.
const (
	specID                = 1
	packed                = 10
	builtIn               = 11
	parameterAttribute    = 38
	roundingMode          = 39
	linkage               = 41
	functionRoundingMode  = 5822
	functionDenormMode    = 5823
	functionFloatingPoint = 6080
	maxError              = 6170
)

// Execution modes.
const (
	localSize      = 17
	localSizeHint  = 18
	vectorTypeHint = 30
	contractionOff = 31
	subGroupSize   = 35
)

// Storage classes.
const (
	uniformConstant = 0
	workgroup       = 4
	function        = 7
)

// Other operands.
const (
	physical64  = 2
	openCLModel = 2
	byValue     = 2
)
