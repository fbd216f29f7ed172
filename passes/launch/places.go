package launch

import (
	"encoding/binary"
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A driver may take longer over a buffer among a launch's arguments than over a number. So buffers that share an allocation
// are given as that and their places in it. Launches that differ only in which buffer is which still share their code.
//
//	step(x, p, p', sums)    ⇒    step(x, 0, 1024, 2048, gathered)

// passByPlace does that for the parts of scratch memory, of which one allocation at most has any.
func passByPlace(n *ir.Node, ctx *pass.Context) {
	args, moved := slices.Clone(n.Args), make([]byte, len(n.Args))
	var all *ir.Buffer
	for i, a := range args {
		if b := a.Buffer; b != nil && b.Parent != nil && b.Parent.Temporary {
			args[i], moved[i], all = ir.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(b.Start/cost.BufferAlign))}, 1, b.Parent
		}
	}
	type question struct {
		kernel *ir.Kernel
		moved  string
	}
	if all != nil {
		n.Kernel = pass.Once(ctx, question{n.Kernel, string(moved)}, func() *ir.Kernel { return byPlaces(n.Kernel, moved) })
		n.Args = slices.Concat(args, []ir.Arg{{Kind: ir.PointerArg, Buffer: all}})
	}
}

// byPlaces returns a kernel that takes a place for each parameter that has moved, and at the end the memory that they are in.
// That has no size, so that the driver is promised nothing about the types in it.
func byPlaces(k *ir.Kernel, moved []byte) *ir.Kernel {
	all := &ir.Memory{Name: "gathered", Space: ir.Global, Align: cost.BufferAlign}
	params, numbers := slices.Clone(k.Params), map[*ir.Memory]int64{}
	for i, p := range params {
		if moved[i] == 1 {
			params[i], numbers[p.Mem] = ir.Param{Name: p.Name, Type: ir.I32}, int64(i)
		}
	}
	k = ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		number, ok := numbers[v.Mem]
		if !ok {
			return r.Copy(v)
		}
		place := r.Resize(ir.I64, r.Emit(ir.Value{Op: ir.OpParam, Type: ir.I32, Int: number}), false)
		return r.Move(v, all, r.With(ir.OpMul, place, cost.BufferAlign))
	})
	k.Params = slices.Concat(params, []ir.Param{{Name: all.Name, Mem: all}})
	return k
}
