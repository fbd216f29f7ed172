package plan

import (
	"encoding/binary"
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A driver takes only whole allocations as arguments, since a sub-buffer must be aligned. So a launch with a
// pointer into the middle of one, or with a loaded scalar, goes through code that takes the offset apart.

// Indirect reports whether a driver cannot take an argument as it is.
func Indirect(a ir.Arg) bool { return a.Kind == ir.LoadArg || a.Offset != 0 }

// Apart returns the allocation that an argument points into, and its offset, as two arguments.
func Apart(a ir.Arg) []ir.Arg {
	whole := ir.Arg{Kind: ir.NullArg}
	if a.Buffer != nil {
		whole = ir.Arg{Kind: ir.PointerArg, Buffer: a.Buffer}
	}
	return []ir.Arg{whole, {Bytes: binary.LittleEndian.AppendUint64(nil, uint64(a.Offset))}}
}

// wrapGenerated returns a kernel that has the offsets in its code, and its arguments.
func wrapGenerated(k *ir.Kernel, args []ir.Arg) (*ir.Kernel, []ir.Arg) {
	if !slices.ContainsFunc(args, Indirect) {
		return k, args
	}
	params, direct := slices.Clone(k.Params), slices.Clone(args)
	offsets := map[*ir.Memory]int64{}
	for i, a := range args {
		if a.Kind == ir.LoadArg {
			params[i].Mem = &ir.Memory{Name: params[i].Name, Space: ir.Global, Align: 1}
		}
		if Indirect(a) {
			direct[i], offsets[params[i].Mem] = Apart(a)[0], a.Offset
		}
	}
	wrapped := ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if v.Op == ir.OpParam && args[v.Int].Kind == ir.LoadArg {
			return r.Load(v.Type, params[v.Int].Mem, r.Index(args[v.Int].Offset), nil)
		}
		if offset, ok := offsets[v.Mem]; ok {
			return r.Move(v, v.Mem, r.Index(offset))
		}
		return r.Copy(v)
	})
	wrapped.Params = params
	return wrapped, direct
}

const largestPattern = 128

// oddFill returns a fill as it is if the driver can do it, and else as a launch: a driver's pattern is a
// power of two up to 128 bytes, at an offset that it divides.
func oddFill(n *ir.Node) *ir.Node {
	to, pattern := n.Args[0], n.Args[1].Bytes
	size := int64(len(pattern))
	if size&(size-1) == 0 && size <= largestPattern && to.Offset%size == 0 {
		return n
	}
	b, target := ssa.New(), &ir.Memory{Name: "to", Space: ir.Global, Align: 1}
	table := &ir.Memory{Name: "pattern", Space: ir.Constant, Size: size, Align: 1, Init: pattern}
	at := b.ID(ir.OpGlobalID, 0)
	b.Store(target, at, b.Load(ir.I8, table, b.With(ir.OpRemU, at, size), nil), nil)
	k := &ir.Kernel{Name: "fill", Params: []ir.Param{{Name: "to", Mem: target}}, Body: b.Finish()}
	return &ir.Node{Label: n.Label, Commands: n.Commands, Kernel: k, Range: ir.Linear(n.Size), Args: n.Args[:1]}
}
