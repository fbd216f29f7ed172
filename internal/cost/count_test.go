package cost_test

import (
	"testing"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

func TestTrafficHasTheLastTrip(t *testing.T) {
	const items, trips = 8, 4
	b, m := ssa.New(), &ir.Memory{Name: "out", Space: ir.Global, Size: items * trips, Align: 1}
	b.Loop(nil, 0, func() *ir.Value {
		i := b.Phi(b.Index(0))
		b.Store(m, b.Binary(ir.OpAdd, b.With(ir.OpMul, i, items), b.ID(ir.OpGlobalID, 0)), b.Zero(ir.I8), nil)
		i.Args[1] = b.With(ir.OpAdd, i, 1)
		return b.Below(i.Args[1], trips)
	})
	k, r := &ir.Kernel{Params: []ir.Param{{Name: "out", Mem: m}}, Body: b.Finish()}, ir.Linear(items)
	if got := cost.Traffic(k, r, access.Analyze(k, r)); len(got) != 1 || got[0].Written != items*trips {
		t.Errorf("got %+v, want %d bytes written", got, items*trips)
	}
}
