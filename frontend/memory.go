package frontend

import (
	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/ir"
)

// A pointer is an address, with what an access through it needs to know. Its memory is found later.
type pointer struct {
	address  *ir.Value
	space    ir.Space
	align    int64
	volatile bool
}

func (f *frame) pointer(v value.Value, align int64, volatile bool) pointer {
	if arg, ok := v.(*llvm.Arg); ok {
		_, declared := structOf(arg.Attrs)
		align = max(align, declared)
	}
	return pointer{f.one(v), spaceOf(v.Type()), max(align, 1), volatile}
}

// advance returns p moved on by count units, which keeps its alignment.
func (f *frame) advance(p pointer, count *ir.Value, unit int64) pointer {
	p.address = f.Binary(ir.OpAdd, p.address, f.With(ir.OpMul, f.Resize(ir.I64, count, true), unit))
	return p
}

func (f *frame) access(op ir.Op, t ir.Type, p pointer, offset int64, operands ...*ir.Value) ir.Value {
	return ir.Value{
		Op: op, Type: t, Args: append([]*ir.Value{f.With(ir.OpAdd, p.address, offset)}, operands...),
		Int: int64(p.space), Volatile: p.volatile, Guard: f.guard,
	}
}

// unit returns the type in which to access a scalar: its own, unless it is a field of a packed struct.
func unit(t ir.Type, p pointer) ir.Type {
	if t.Size() > p.align {
		return ir.Int(p.align)
	}
	return t
}

func (f *frame) load(p pointer, all []leaf) (x []*ir.Value) {
	for _, l := range all {
		t := max(l.typ, ir.I8)
		var pieces []*ir.Value
		for at := int64(0); at < t.Size(); at += unit(t, p).Size() {
			pieces = append(pieces, f.Emit(f.access(ir.OpLoad, unit(t, p), p, l.offset+at)))
		}
		v := f.Op(ir.OpPack, t, pieces...)
		if l.typ == ir.Bool {
			v = f.Not(f.Is(v, 0))
		}
		x = append(x, v)
	}
	return x
}

func (f *frame) store(p pointer, all []leaf, x []*ir.Value) {
	for i, v := range x {
		if v.Type == ir.Bool {
			v = f.Resize(ir.I8, v, false)
		}
		for at := int64(0); at < v.Type.Size(); at += unit(v.Type, p).Size() {
			f.Emit(f.access(ir.OpStore, ir.Void, p, all[i].offset+at, f.Part(unit(v.Type, p), v, at)))
		}
	}
}

// row returns the leaves of count scalars in a row.
func row(t ir.Type, count int) []leaf {
	list := make([]leaf, count)
	for i := range list {
		list[i] = leaf{t, int64(i) * t.Size()}
	}
	return list
}

func (f *frame) offset(gep *llvm.InstGetElementPtr) []*ir.Value {
	p := pointer{address: f.one(gep.Src)}
	t := types.Type(types.NewArray(0, gep.ElemType))
	for _, operand := range gep.Indices {
		index := f.one(operand)
		if _, isStruct := t.(*types.StructType); isStruct {
			var offset int64
			t, offset = member(t, index.Int)
			p = f.advance(p, f.Index(offset), 1)
		} else {
			var stride int64
			t, stride = member(t, 1)
			p = f.advance(p, index, stride)
		}
	}
	return []*ir.Value{p.address}
}

// inlineLimit is the number of words up to which a block of memory is written without a loop.
const inlineLimit = 128

// blockWrite fills size bytes at to, a word of at most align bytes at a time. The function gives the
// word with an index.
func (f *frame) blockWrite(to pointer, size *ir.Value, align int64, word func(t ir.Type, index *ir.Value) *ir.Value) {
	size, width := f.Resize(ir.I64, size, false), int64(1)
	if size.Op == ir.OpConst {
		width = min(align, 8, max(size.Int&-size.Int, 1))
	}
	t, count := ir.Int(width), f.With(ir.OpDivU, size, width)
	write := func(index *ir.Value) { f.store(f.advance(to, index, width), row(t, 1), []*ir.Value{word(t, index)}) }
	if count.Op == ir.OpConst && count.Int <= inlineLimit {
		for i := range count.Int {
			write(f.Index(i))
		}
		return
	}
	f.repeat(f.Index(0), f.Index(1), count, write)
}

// repeat adds a loop from first, by step, up to end.
func (f *frame) repeat(first, step, end *ir.Value, body func(i *ir.Value)) {
	outer := f.guard
	f.Count(outer, first, step, end, func(i, guard *ir.Value) {
		f.guard = guard
		body(i)
	})
	f.guard = outer
}

func (f *frame) copyMemory(to, from pointer, size *ir.Value) {
	f.blockWrite(to, size, min(to.align, from.align), func(t ir.Type, index *ir.Value) *ir.Value {
		return f.load(f.advance(from, index, t.Size()), row(t, 1))[0]
	})
}

func (f *frame) setMemory(to pointer, filler, size *ir.Value) {
	f.blockWrite(to, size, to.align, func(t ir.Type, _ *ir.Value) *ir.Value {
		return f.With(ir.OpMul, f.Resize(t, filler, false), 0x0101010101010101)
	})
}
