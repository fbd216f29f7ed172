package ir

import (
	"fmt"
	"math"
)

// An Op says what a Value computes. Below, a, b and c are its Args.
type Op uint8

// The operations. Their order means nothing: what is true of each is in the table below, and is asked through Op's methods.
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

// An opTrait is something that is true of an operation. Each is described at the method that asks for it.
type opTrait uint16

const (
	pure opTrait = 1 << iota
	guarded
	effect
	access
	leaf
	control
	integer
	division
	shift
	signed
	commutative
	floatConversion
)

// variadic stands for any number of operands.
const variadic = -1

type opInfo struct {
	name   string
	args   int
	shape  shape
	traits opTrait
}

// ops says what is true of each operation. A new one needs a row here, a typing rule, and a spelling in codegen.
// Every Op has a place, so that asking needs no bounds check; one that is no operation has no traits.
var ops = [math.MaxUint8 + 1]opInfo{
	OpConst: {"const", 0, shapeOwn, pure | leaf},
	OpParam: {"param", 0, shapeOwn, pure | leaf},
	OpAddr:  {"addr", 0, shapeOwn, pure | leaf},

	OpGlobalID:     {"global_id", 0, shapeID, pure | leaf},
	OpLocalID:      {"local_id", 0, shapeID, pure | leaf},
	OpGroupID:      {"group_id", 0, shapeID, pure | leaf},
	OpGlobalSize:   {"global_size", 0, shapeID, pure | leaf},
	OpLocalSize:    {"local_size", 0, shapeID, pure | leaf},
	OpNumGroups:    {"num_groups", 0, shapeID, pure | leaf},
	OpGlobalOffset: {"global_offset", 0, shapeID, pure | leaf},
	OpWorkDim:      {"work_dim", 0, shapeID, pure | leaf},

	OpAdd:  {"add", 2, shapeInt, pure | integer | commutative},
	OpSub:  {"sub", 2, shapeInt, pure | integer},
	OpMul:  {"mul", 2, shapeInt, pure | integer | commutative},
	OpAnd:  {"and", 2, shapeBits, pure | integer | commutative},
	OpOr:   {"or", 2, shapeBits, pure | integer | commutative},
	OpXor:  {"xor", 2, shapeInt, pure | integer | commutative},
	OpShl:  {"shl", 2, shapeInt, pure | integer | shift},
	OpShrU: {"shru", 2, shapeInt, pure | integer | shift},
	OpShrS: {"shrs", 2, shapeInt, pure | integer | shift | signed},
	OpMinS: {"mins", 2, shapeInt, pure | integer | commutative | signed},
	OpMaxS: {"maxs", 2, shapeInt, pure | integer | commutative | signed},
	OpMinU: {"minu", 2, shapeInt, pure | integer | commutative},
	OpMaxU: {"maxu", 2, shapeInt, pure | integer | commutative},

	OpEq:     {"eq", 2, shapeIntCompare, pure | integer | commutative},
	OpLtS:    {"lts", 2, shapeIntCompare, pure | integer | signed},
	OpLtU:    {"ltu", 2, shapeIntCompare, pure | integer},
	OpNot:    {"not", 1, shapeOwn, pure | integer},
	OpSelect: {"select", 3, shapeOwn, pure | integer},

	OpTrunc: {"trunc", 1, shapeOwn, pure | integer},
	OpZExt:  {"zext", 1, shapeOwn, pure | integer},
	OpSExt:  {"sext", 1, shapeOwn, pure | integer | signed},

	OpFAdd:   {"fadd", 2, shapeFloat, pure},
	OpFSub:   {"fsub", 2, shapeFloat, pure},
	OpFMul:   {"fmul", 2, shapeFloat, pure},
	OpFDiv:   {"fdiv", 2, shapeFloat, pure},
	OpFNeg:   {"fneg", 1, shapeFloat, pure},
	OpMulAdd: {"muladd", 3, shapeFloat, pure},

	OpFEq: {"feq", 2, shapeFloatCompare, pure},
	OpFLt: {"flt", 2, shapeFloatCompare, pure},
	OpFLe: {"fle", 2, shapeFloatCompare, pure},

	OpFConv: {"fconv", 1, shapeOwn, pure | floatConversion},
	OpSToF:  {"stof", 1, shapeOwn, pure | floatConversion | signed},
	OpUToF:  {"utof", 1, shapeOwn, pure | floatConversion},
	OpFToS:  {"ftos", 1, shapeOwn, pure | floatConversion},
	OpFToU:  {"ftou", 1, shapeOwn, pure | floatConversion},

	OpPack: {"pack", variadic, shapeOwn, pure},
	OpPart: {"part", 1, shapeOwn, pure},
	OpCall: {"call", variadic, shapeOwn, pure},

	OpDivS: {"divs", 2, shapeInt, pure | guarded | integer | division | signed},
	OpDivU: {"divu", 2, shapeInt, pure | guarded | integer | division},
	OpRemS: {"rems", 2, shapeInt, pure | guarded | integer | division | signed},
	OpRemU: {"remu", 2, shapeInt, pure | guarded | integer | division},

	OpLoad:   {"load", 1, shapeOwn, guarded | access},
	OpStore:  {"store", 2, shapeOwn, guarded | access | effect},
	OpAtomic: {"atomic", variadic, shapeOwn, guarded | access | effect},

	OpBarrier:    {"barrier", 0, shapeOwn, guarded | effect},
	OpFence:      {"fence", 0, shapeOwn, guarded | effect},
	OpCollective: {"collective", variadic, shapeOwn, guarded | effect},
	OpPrint:      {"print", variadic, shapeOwn, guarded | effect},

	OpLoop:   {"loop", 1, shapeOwn, guarded | control},
	OpPhi:    {"phi", 2, shapeOwn, control},
	OpResult: {"result", 2, shapeOwn, control},
}

func (op Op) valid() bool { return ops[op].name != "" }

func (op Op) has(t opTrait) bool { return ops[op].traits&t != 0 }

func (op Op) String() string {
	if !op.valid() {
		return fmt.Sprintf("op(%d)", uint8(op))
	}
	return ops[op].name
}

// Pure reports whether the result depends on the operands and the work-item alone.
func (op Op) Pure() bool { return op.has(pure) }

// Guarded reports whether the operation may have a Guard.
func (op Op) Guarded() bool { return op.has(guarded) }

// Speculatable reports whether the operation may be done where it is not needed: it is pure, and cannot fail.
func (op Op) Speculatable() bool { return op.has(pure) && !op.has(guarded) }

// IsAccess reports whether the operation reads or writes memory.
func (op Op) IsAccess() bool { return op.has(access) }

// IsID reports whether the operation is a work-item function.
func (op Op) IsID() bool { return ops[op].shape == shapeID }

// IsLeaf reports whether the result is given, not computed: a constant, a parameter, an address or a work-item function.
func (op Op) IsLeaf() bool { return op.has(leaf) }

// IsControl reports whether the operation is a loop, or carries a value around or out of one.
func (op Op) IsControl() bool { return op.has(control) }

// IsInteger reports whether the operation is one of those that indices and conditions are computed with: arithmetic,
// comparisons and resizing of integers, logic, and select.
func (op Op) IsInteger() bool { return op.has(integer) }

// IsArithmetic reports whether the operation takes two integers, or two Bools, to a third of the same type.
func (op Op) IsArithmetic() bool { return ops[op].shape == shapeInt || ops[op].shape == shapeBits }

// IsDivision reports whether the operation is an integer quotient or remainder.
func (op Op) IsDivision() bool { return op.has(division) }

// IsShift reports whether the operation is a shift.
func (op Op) IsShift() bool { return op.has(shift) }

// IsFloatConversion reports whether the operation converts a number from or to a floating-point type.
func (op Op) IsFloatConversion() bool { return op.has(floatConversion) }

// Signed reports whether the operation takes its integer operands as signed.
func (op Op) Signed() bool { return op.has(signed) }

// Commutative reports whether swapping the two operands never changes a bit of the result. That is not so of floats,
// where it may change which NaN comes out.
func (op Op) Commutative() bool { return op.has(commutative) }
