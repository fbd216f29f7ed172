package stream

import (
	"testing"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Breaking these rules makes loads whose words nothing uses, so no result would show it.

func table(name string) *ir.Memory {
	return &ir.Memory{Name: name, Space: ir.Global, Size: 400, Align: 4}
}

func TestAChoiceKeepsWhatAnUnguardedLoadReliesOn(t *testing.T) {
	for _, guarded := range []bool{false, true} {
		b, from := ssa.New(), table("from")
		x := b.ID(ir.OpGlobalID, 0)
		inside := b.Below(x, 100)
		var guard *ir.Value
		if guarded {
			guard = inside
		}
		at := b.Select(b.And(inside, b.Is(b.ID(ir.OpGlobalID, slow), 7)), b.With(ir.OpMul, x, 4), b.Index(0))
		b.Store(ports, b.Index(0), b.Load(ir.I32, from, at, guard), inside)
		k := underItsGuard(&ir.Kernel{Body: b.Finish()})
		if kept := k.Any(func(v *ir.Value) bool { return v.Op == ir.OpSelect && v.Args[0].Op == ir.OpAnd }); kept == guarded {
			t.Errorf("where the load is guarded: %t, the choice tests the guard: %t", guarded, kept)
		}
	}
}

func TestWhatAStageStoresToIsNoTable(t *testing.T) {
	from := table("from")
	for to, want := range map[*ir.Memory]int{table("to"): 1, from: 0} {
		b := ssa.New()
		b.Store(to, b.Index(0), b.Load(ir.I32, from, b.With(ir.OpMul, b.ID(ir.OpGlobalID, 0), 4), nil), nil)
		s := &stage{code: &ir.Kernel{Body: b.Finish()}}
		s.takeLookups(access.Analyze(s.code, ir.Linear(100)), func(*access.Access) bool { return true })
		if len(s.lookups) != want {
			t.Errorf("with a store to %s there are %d lookups, want %d", to.Name, len(s.lookups), want)
		}
	}
}
