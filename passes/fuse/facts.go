package fuse

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// facts are what the fuser needs to know of one kernel over one range.
type facts struct {
	geometry geometry // but for how it was recorded
	code     int
	private  int64
	width    int64
	tables   []*ir.Memory // and slots
	work     cost.Work
	// barriers is what its barriers cost a work-item, and barrierCode how many its code has.
	barriers    float64
	barrierCode int
	moved       []cost.Moved
}

func (f *fuser) factsOf(n *ir.Node) *facts {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	k, r := n.Kernel, n.Range
	return pass.Once(f.Context, question{k, r}, func() *facts {
		a := f.Analyze(k, r)
		found := &facts{
			geometry: geometry{extent: r, active: r.Global, walk: walk(k, a)}, code: cost.Code(k.Body), private: traits.OwnBytes(k, ir.Private),
			work: cost.Of(k, r, a, f.Target), moved: cost.Traffic(k, r, a), barrierCode: cost.Barriers(k),
		}
		found.width = cost.Width(k, found.moved, found.work.Items)
		if g := &found.geometry; g.cooperative() {
			g.active, g.resizable, g.rigid = traits.ActiveBox(a, k), resizable(k), k.Any(traits.Rigid)
		} else {
			g.stencil = traits.SharesLoads(a)
		}
		for _, m := range k.Memories() {
			if m.Space == ir.Constant {
				found.tables = append(found.tables, m)
			}
		}
		cost.Visit(k.Body, a, func(v *ir.Value, times float64) {
			if traits.IsBarrier(v) {
				found.barriers += times * cost.Weight(v, f.Target)
			}
		})
		return found
	})
}
