package ir

import "fmt"

// An Op says what a Value computes. Below, a, b and c are its Args.
type Op uint8

// Operations up to OpCall are pure and total: they have no effect, cannot fail, and take no guard.
// Arithmetic is on scalars; vectors exist only in parameters, results of calls, and wide accesses.
const (
	OpConst Op = iota // Int holds the bits, sign-extended; a Bool is 0 or 1
	OpParam           // the scalar or vector parameter with index Int
	OpAddr            // the address of Mem

	// Work-item functions of dimension Int.
	OpGlobalID
	OpLocalID
	OpGroupID
	OpGlobalSize
	OpLocalSize
	OpNumGroups
	OpGlobalOffset
	OpWorkDim

	// Integer arithmetic wraps, and shifts take their count modulo the width.
	OpAdd
	OpSub
	OpMul
	OpAnd // also on Bool
	OpOr  // also on Bool
	OpXor
	OpShl
	OpShrU
	OpShrS
	OpMinS
	OpMaxS
	OpMinU
	OpMaxU

	OpEq
	OpLtS
	OpLtU
	OpNot    // on Bool
	OpSelect // a ? b : c

	OpTrunc
	OpZExt // also from Bool
	OpSExt

	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFNeg
	OpMulAdd // a*b + c, which the source allows to be rounded once or twice

	// Comparisons of floats are false if either is NaN.
	OpFEq
	OpFLt
	OpFLe

	OpFConv // between floating-point types
	OpSToF
	OpUToF
	OpFToS
	OpFToU

	OpPack // the bytes of the Args, joined lowest first
	OpPart // the bytes of a from byte Int on; with equal sizes, a reinterpretation

	// OpCall is a pure built-in. Name is its signature, as in "ldexp(float4,int)", and Args are
	// the lanes of its arguments. A parameter marked with * is a second result; Int is 1 to take it.
	OpCall

	// Division may trap on zero, so it takes a guard.
	OpDivS
	OpDivU
	OpRemS
	OpRemU

	// Accesses go to byte a of Mem. If Mem is nil, a is an address in Space(Int).
	OpLoad
	OpStore  // stores b
	OpAtomic // Name is the built-in's signature; further Args are its operands

	OpBarrier    // Int holds Fence bits; Name tells the barrier calls of the source apart
	OpFence      // mem_fence; Int holds Fence bits
	OpCollective // a work-group or sub-group function, named as in OpCall
	OpPrint      // printf; Name is the signature, with strings in place as quoted literals

	// OpLoop runs Body, and runs it again for as long as a, defined in Body or before, is true.
	// Int is the source's unroll hint: 0 for none, -1 for full, else the count.
	OpLoop
	OpPhi    // in a Body: a in the first iteration, then the b of the iteration before
	OpResult // after the loop a: what its value b was in the last iteration

	opCount
)

// The memory that a barrier or fence orders.
const (
	FenceLocal  = 1
	FenceGlobal = 2
)

// A shape is the typing rule of an operation.
type shape uint8

const (
	shapeOwn shape = iota // checked case by case
	shapeID
	shapeInt
	shapeBits
	shapeIntCompare
	shapeFloat
	shapeFloatCompare
)

var ops = [opCount]struct {
	name  string
	args  int // -1 for any number
	shape shape
}{
	OpConst: {"const", 0, shapeOwn}, OpParam: {"param", 0, shapeOwn}, OpAddr: {"addr", 0, shapeOwn},
	OpGlobalID: {"global_id", 0, shapeID}, OpLocalID: {"local_id", 0, shapeID}, OpGroupID: {"group_id", 0, shapeID},
	OpGlobalSize: {"global_size", 0, shapeID}, OpLocalSize: {"local_size", 0, shapeID},
	OpNumGroups: {"num_groups", 0, shapeID}, OpGlobalOffset: {"global_offset", 0, shapeID},
	OpWorkDim: {"work_dim", 0, shapeID},
	OpAdd:     {"add", 2, shapeInt}, OpSub: {"sub", 2, shapeInt}, OpMul: {"mul", 2, shapeInt},
	OpAnd: {"and", 2, shapeBits}, OpOr: {"or", 2, shapeBits}, OpXor: {"xor", 2, shapeInt},
	OpShl: {"shl", 2, shapeInt}, OpShrU: {"shru", 2, shapeInt}, OpShrS: {"shrs", 2, shapeInt},
	OpMinS: {"mins", 2, shapeInt}, OpMaxS: {"maxs", 2, shapeInt}, OpMinU: {"minu", 2, shapeInt}, OpMaxU: {"maxu", 2, shapeInt},
	OpEq: {"eq", 2, shapeIntCompare}, OpLtS: {"lts", 2, shapeIntCompare}, OpLtU: {"ltu", 2, shapeIntCompare},
	OpNot: {"not", 1, shapeOwn}, OpSelect: {"select", 3, shapeOwn},
	OpTrunc: {"trunc", 1, shapeOwn}, OpZExt: {"zext", 1, shapeOwn}, OpSExt: {"sext", 1, shapeOwn},
	OpFAdd: {"fadd", 2, shapeFloat}, OpFSub: {"fsub", 2, shapeFloat}, OpFMul: {"fmul", 2, shapeFloat},
	OpFDiv: {"fdiv", 2, shapeFloat}, OpFNeg: {"fneg", 1, shapeFloat}, OpMulAdd: {"muladd", 3, shapeFloat},
	OpFEq: {"feq", 2, shapeFloatCompare}, OpFLt: {"flt", 2, shapeFloatCompare}, OpFLe: {"fle", 2, shapeFloatCompare},
	OpFConv: {"fconv", 1, shapeOwn}, OpSToF: {"stof", 1, shapeOwn}, OpUToF: {"utof", 1, shapeOwn},
	OpFToS: {"ftos", 1, shapeOwn}, OpFToU: {"ftou", 1, shapeOwn},
	OpPack: {"pack", -1, shapeOwn}, OpPart: {"part", 1, shapeOwn}, OpCall: {"call", -1, shapeOwn},
	OpDivS: {"divs", 2, shapeInt}, OpDivU: {"divu", 2, shapeInt}, OpRemS: {"rems", 2, shapeInt}, OpRemU: {"remu", 2, shapeInt},
	OpLoad: {"load", 1, shapeOwn}, OpStore: {"store", 2, shapeOwn}, OpAtomic: {"atomic", -1, shapeOwn},
	OpBarrier: {"barrier", 0, shapeOwn}, OpFence: {"fence", 0, shapeOwn},
	OpCollective: {"collective", -1, shapeOwn}, OpPrint: {"print", -1, shapeOwn},
	OpLoop: {"loop", 1, shapeOwn}, OpPhi: {"phi", 2, shapeOwn}, OpResult: {"result", 2, shapeOwn},
}

func (op Op) String() string {
	if op >= opCount {
		return fmt.Sprintf("op(%d)", uint8(op))
	}
	return ops[op].name
}

// Pure reports whether the result depends on the operands and the work-item alone.
func (op Op) Pure() bool { return op <= OpRemU }

// Guarded reports whether the operation may have a Guard.
func (op Op) Guarded() bool { return op >= OpDivS && op <= OpLoop }

// IsAccess reports whether the operation reads or writes memory.
func (op Op) IsAccess() bool { return op >= OpLoad && op <= OpAtomic }

// IsID reports whether the operation is a work-item function.
func (op Op) IsID() bool { return op >= OpGlobalID && op <= OpWorkDim }
