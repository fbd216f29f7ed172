package frontend

import (
	"encoding/binary"
	"math/bits"

	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"

	"github.com/fusec/fusec/ir"
)

// The layout of LLVM's types on the spir64 target, which is the one that OpenCL prescribes.

// scalar returns the type of a scalar, or of one lane of a vector.
func scalar(t types.Type) ir.Type {
	switch t := t.(type) {
	case *types.VoidType:
		return ir.Void
	case *types.PointerType:
		return ir.I64
	case *types.VectorType:
		return scalar(t.ElemType)
	case *types.IntType:
		if t.BitSize == 1 {
			return ir.Bool
		}
		if known := ir.Int(int64(t.BitSize / 8)); known != ir.Void && t.BitSize%8 == 0 {
			return known
		}
	case *types.FloatType:
		known := map[types.FloatKind]ir.Type{types.FloatKindHalf: ir.F16, types.FloatKindFloat: ir.F32, types.FloatKindDouble: ir.F64}
		if f, ok := known[t.Kind]; ok {
			return f
		}
	}
	refuse("it uses the LLVM type %s", t)
	return ir.Void
}

// whole returns the type of a scalar or a vector.
func whole(t types.Type) ir.Type {
	if v, ok := t.(*types.VectorType); ok {
		return scalar(t).Vector(int(v.Len))
	}
	return scalar(t)
}

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

// measure returns the distance between elements of an array of t, and their alignment.
func measure(t types.Type) (size, align int64) {
	switch t := t.(type) {
	case *types.VectorType:
		size = scalar(t).Size() << bits.Len64(t.Len-1)
		return size, size
	case *types.ArrayType:
		size, align = measure(t.ElemType)
		return size * int64(t.Len), align
	case *types.StructType:
		offsets, align := place(t)
		return offsets[len(t.Fields)], align
	}
	return scalar(t).Size(), max(scalar(t).Size(), 1)
}

// place returns the offset of each field of a struct, followed by its size.
func place(t *types.StructType) (offsets []int64, align int64) {
	var end int64
	align = 1
	for _, field := range t.Fields {
		size, needs := measure(field)
		if t.Packed {
			needs = 1
		}
		start := roundUp(end, needs)
		offsets, end, align = append(offsets, start), start+size, max(align, needs)
	}
	return append(offsets, roundUp(end, align)), align
}

// member returns the type and offset of the i-th part of an aggregate or vector.
func member(t types.Type, i int64) (types.Type, int64) {
	var element types.Type
	switch t := t.(type) {
	case *types.StructType:
		offsets, _ := place(t)
		return t.Fields[i], offsets[i]
	case *types.ArrayType:
		element = t.ElemType
	case *types.VectorType:
		element = t.ElemType
	}
	size, _ := measure(element)
	return element, i * size
}

// A leaf is one scalar of a value. The importer holds a vector or an aggregate as its leaves.
type leaf struct {
	typ    ir.Type
	offset int64
}

func leaves(t types.Type) (list []leaf) {
	var count int64
	switch t := t.(type) {
	case *types.VoidType:
	case *types.StructType:
		count = int64(len(t.Fields))
	case *types.ArrayType:
		count = int64(t.Len)
	case *types.VectorType:
		count = int64(t.Len)
	default:
		return []leaf{{scalar(t), 0}}
	}
	for i := range count {
		part, offset := member(t, i)
		for _, l := range leaves(part) {
			list = append(list, leaf{l.typ, offset + l.offset})
		}
	}
	return list
}

// parts returns the members of a constant aggregate or vector, or nil.
func parts(c constant.Constant) []constant.Constant {
	switch c := c.(type) {
	case *constant.Struct:
		return c.Fields
	case *constant.Array:
		return c.Elems
	case *constant.Vector:
		return c.Elems
	}
	return nil
}

// serialize writes a constant at the start of data, which is zero.
func serialize(c constant.Constant, data []byte) {
	switch c := c.(type) {
	case *constant.ZeroInitializer, *constant.Undef, *constant.Poison, *constant.Null:
	case *constant.CharArray:
		copy(data, c.X)
	case *constant.Int:
		copy(data, binary.LittleEndian.AppendUint64(nil, uint64(c.X.Int64()))[:scalar(c.Typ).Size()])
	case *constant.ExprBitCast:
		serialize(c.From, data)
	case *constant.Struct, *constant.Array, *constant.Vector:
		for i, part := range parts(c) {
			_, offset := member(c.Type(), int64(i))
			serialize(part, data[offset:])
		}
	default:
		refuse("it uses a table or variable that starts with an address in it, or is defined elsewhere")
	}
}

// spaces are SPIR's. The last three are for memory of the device alone, of the host alone, and for built-in variables.
var spaces = []ir.Space{ir.Private, ir.Global, ir.Constant, ir.Local, ir.Generic, ir.Global, ir.Global, ir.Private}

// spaceOf returns the address space of a pointer type.
func spaceOf(t types.Type) ir.Space { return spaces[t.(*types.PointerType).AddrSpace] }
