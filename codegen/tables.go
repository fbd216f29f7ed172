package codegen

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A device limits the constant arguments of a kernel, and each table counts as one. Fusing brings the tables of many
// kernels together, so where they are too many, they are laid end to end: with a of 16 bytes, b[i] becomes tables[16 + i].

// leastConstantArgs is what OpenCL's full profile promises.
const leastConstantArgs = 8

// joinTables returns k with one table, if it has more than the target takes.
func joinTables(k *ir.Kernel, target ir.Target) *ir.Kernel {
	constants := slices.DeleteFunc(k.Memories(), func(m *ir.Memory) bool { return m.Space != ir.Constant })
	if int64(len(constants)) <= cmp.Or(target.ConstantArgs, leastConstantArgs) {
		return k
	}
	tables := slices.DeleteFunc(constants, func(m *ir.Memory) bool { return m.Init == nil })
	slices.SortStableFunc(tables, func(a, b *ir.Memory) int { return cmp.Compare(b.Align, a.Align) }) // for the least padding
	const widest = 8                                                                                  // of the elements that the table may be written in
	joined, starts := &ir.Memory{Name: "tables", Space: ir.Constant, Align: widest}, map[*ir.Memory]int64{}
	pad := func(to int64) {
		joined.Size = omega.RoundUp(int64(len(joined.Init)), to)
		joined.Init = append(joined.Init, make([]byte, joined.Size-int64(len(joined.Init)))...)
	}
	for _, m := range tables {
		pad(max(m.Align, widest))
		starts[m], joined.Init, joined.Align = joined.Size, append(joined.Init, m.Init...), max(joined.Align, m.Align)
	}
	pad(widest)
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if start, ok := starts[v.Mem]; ok {
			return r.Move(v, joined, r.Index(start))
		}
		return r.Copy(v)
	})
}
