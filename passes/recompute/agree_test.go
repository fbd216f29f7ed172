package recompute

import (
	"testing"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

func TestLoadsAgreeOnlyWhereTheirGuardsDo(t *testing.T) {
	b, m := ssa.New(), &ir.Memory{Name: "a", Space: ir.Global, Size: 256}
	id := b.ID(ir.OpGlobalID, 0)
	at, first, half := b.With(ir.OpMul, id, 4), b.Below(id, 8), b.Below(id, 32)
	loads := []*ir.Value{b.Load(ir.F32, m, at, first), b.Load(ir.F32, m, at, half), b.Load(ir.F32, m, at, nil)}
	for _, v := range loads {
		b.Store(m, at, v, nil)
	}
	a := access.Analyze(&ir.Kernel{Params: []ir.Param{{Mem: m}}, Body: b.Finish()}, ir.Linear(64))
	for i, v := range loads {
		for j, w := range loads {
			if !agree(v, w, a.Cond(first), a) {
				t.Errorf("loads %d and %d differ where all happen", i, j)
			}
			if got := agree(v, w, a.Cond(half), a); got != (i == j || min(i, j) > 0) {
				t.Errorf("in the first half, loads %d and %d agree: %t", i, j, got)
			}
		}
	}
}
