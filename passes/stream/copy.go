package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A route may need a buffer in its twin. If the next launches write its interior before they read it, as they do with a
// result of the last time step, only its border is copied.

// A transfer is the copy of an array to its twin: of the whole buffer, or else of all but a hole.
type transfer struct {
	*array
	hollow bool
	hole   box
}

// transferOf returns the least copy that moves a field's live cells, with all else in its buffer.
func transferOf(f *field, live *affine.Cond) transfer {
	if len(f.fields) > 1 || !f.whole() || f.ragged() || f.grid.dense(live) {
		return transfer{array: f.array}
	}
	hole, hollow := f.grid.hole(live)
	t := transfer{f.array, hollow, hole}
	t.hollow = hollow && t.words() > 0
	return t
}

// border returns the cells around the hole.
func (t transfer) border() ssa.Border {
	var start, size [3]int64
	for axis, in := range t.hole {
		start[axis] = min(in.Lo, t.size[axis])
		size[axis] = min(in.Hi+1, t.size[axis]) - start[axis]
	}
	return ssa.NewBorder(t.size, start, size)
}

// words returns how many are copied.
func (t transfer) words() int64 {
	if t.hollow {
		return t.border().Points()
	}
	return t.buffer.Size / t.word.Size()
}

// copy returns the node that does a transfer, just before another node.
func (w *rewriter) copy(t transfer, before *ir.Node) *ir.Node {
	var signature abi.Signature
	from, to := give(&signature, t.array), give(&signature, w.place(t.array, true))
	k := pass.Once(w.Context, t, func() *ir.Kernel {
		b := ssa.New()
		at := b.With(ir.OpMul, b.ID(ir.OpGlobalID, 0), t.word.Size())
		if t.hollow {
			at = t.fields[0].address(b, t.border().Point(b, b.ID(ir.OpGlobalID, 0)))
		}
		b.Store(to, at, b.Load(ir.Int(t.word.Size()), from, at, nil), nil)
		return &ir.Kernel{Name: "copy", Params: signature.Params, Body: b.Finish()}
	})
	return &ir.Node{
		Label: "a copy of " + t.buffer.Name + " to scratch memory", After: slices.Clone(before.After), Commands: []int{},
		Kernel: k, Range: ir.Linear(t.words()), Args: signature.Args,
	}
}
