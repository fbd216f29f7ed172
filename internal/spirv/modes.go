package spirv

import (
	"fmt"
	"slices"
)

// llvm-spirv leaves some demands out of the code, or puts them in metadata. Code that was generated without them
// would round otherwise, so a kernel that has one is not read.

func (m *Module) readModes(k *Kernel, id uint32) {
	for _, in := range m.code {
		if in.op != opExecutionMode && in.op != opExecutionModeID || in.at(0) != id {
			continue
		}
		switch mode := in.at(1); mode {
		case localSize:
			k.Required = [3]int64{int64(in.at(2)), int64(in.at(3)), int64(in.at(4))}
		case subGroupSize:
			k.SubGroup = int64(in.at(2))
		case localSizeHint, vectorTypeHint, contractionOff:
		default:
			k.Refusal = fmt.Sprintf("it has SPIR-V's execution mode %d, which OpenCL C lacks", mode)
		}
	}
	functions := []uint32{id}
	for i := 0; i < len(functions); i++ {
		for _, in := range m.functions[functions[i]] {
			if in.op == opFunctionCall && !slices.Contains(functions, in.at(2)) {
				functions = append(functions, in.at(2))
			}
			if why := m.demand(in); why != "" {
				k.Refusal = why
			}
		}
	}
}

// demand says what is asked of an instruction's result that its LLVM form does not show. The second word of one
// with no result may be taken for a result, which at worst refuses too much.
func (m *Module) demand(in instruction) string {
	if t := m.defined[in.at(0)].op; in.op != opFunction && t != opTypeFloat && t != opTypeVector {
		return ""
	}
	for _, d := range m.decorations[in.at(1)] {
		switch d.at(1) {
		case roundingMode:
			if in.op < opConvertFToU || in.op > opFConvert {
				return "it sets the rounding of an operation that is not a conversion"
			}
		case maxError:
			return "it sets the accuracy of an operation"
		case functionRoundingMode, functionDenormMode, functionFloatingPoint:
			return "it sets the floating-point mode of a function"
		}
	}
	return ""
}
