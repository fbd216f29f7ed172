package fuse

import (
	"slices"

	"github.com/fusec/fusec/internal/looppad"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// fuseLoops merges neighbouring loops that have as many trips and use the same buffer, so that what one stores in an
// iteration can be forwarded to the other. Each loop's own iterations keep their order, and so does each sum.
func fuseLoops(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	if !k.Any(traits.IsLoop) {
		return k
	}
	f := &loopFuser{kernel: k, analysis: ctx.Analyze(k, r), runs: map[*ir.Value]*run{}}
	var open *run
	for _, v := range k.Body {
		next := f.start(v)
		switch {
		case next != nil && open != nil && f.joins(open, next):
			open.loops, open.accesses = append(open.loops, v), append(open.accesses, next.accesses...)
			for _, loop := range open.loops {
				f.runs[loop] = open
			}
		case next != nil:
			open = next
		case open != nil && !f.passes(open, v):
			open = nil
		}
	}
	if len(f.runs) == 0 {
		return k
	}
	return simplify.Kernel(ssa.Rewrite(k, f.visit), r)
}

// A run is loops that become one, in the place of the last.
type run struct {
	loops    []*ir.Value
	trips    int64
	accesses []loopAccess
	results  []*ir.Value // that wait for it
	result   func(*ir.Value) *ir.Value
}

type loopAccess struct {
	*access.Access
	loop *ir.Value
}

type loopFuser struct {
	kernel   *ir.Kernel
	analysis *access.Analysis
	runs     map[*ir.Value]*run
}

// start returns a run of one loop, or nil if v is no loop that can be in one.
func (f *loopFuser) start(v *ir.Value) *run {
	if v.Op != ir.OpLoop || (&ir.Kernel{Body: v.Body}).Any(traits.Orders) {
		return nil
	}
	trips, ok := looppad.CanPad(f.kernel, v, f.analysis)
	if !ok {
		return nil
	}
	r := &run{loops: []*ir.Value{v}, trips: trips}
	for inner := range ir.Walk(v.Body) {
		if inner.Op.IsAccess() {
			r.accesses = append(r.accesses, loopAccess{f.analysis.Access(inner), v})
		}
	}
	return r
}

// needs reports whether v, or something in it, uses a result of the run.
func (r *run) needs(v *ir.Value) bool {
	isResult := func(a *ir.Value) bool { return a != nil && a.Op == ir.OpResult && slices.Contains(r.loops, a.Args[0]) }
	return (&ir.Kernel{Body: []*ir.Value{v}}).Any(func(v *ir.Value) bool { return isResult(v.Guard) || slices.ContainsFunc(v.Args, isResult) })
}

// passes reports whether the run may come after v instead of before it.
func (f *loopFuser) passes(r *run, v *ir.Value) bool {
	return !r.needs(v) && !(&ir.Kernel{Body: []*ir.Value{v}}).Any(func(v *ir.Value) bool {
		return traits.Orders(v) || v.Op.IsAccess() && slices.ContainsFunc(r.accesses, func(x loopAccess) bool {
			return x.Mem == v.Mem && (x.Writes() || v.Op != ir.OpLoad)
		})
	})
}

func (f *loopFuser) joins(r, next *run) bool {
	loop, shared := next.loops[0], false
	if r.trips != next.trips || r.loops[0].Guard != loop.Guard || r.needs(loop) {
		return false
	}
	for _, x := range r.accesses {
		for _, y := range next.accesses {
			shared = shared || x.Mem == y.Mem
			if x.Mem == y.Mem && (x.Writes() || y.Writes()) && access.Overtakes(x.Access, x.loop, y.Access, loop) {
				return false
			}
		}
	}
	return shared
}

func (f *loopFuser) visit(r *ssa.Rewriter, v *ir.Value) *ir.Value {
	if v.Op == ir.OpResult && f.runs[v.Args[0]] != nil {
		all := f.runs[v.Args[0]]
		if all.result != nil {
			return all.result(v)
		}
		all.results = append(all.results, v)
		return nil
	}
	all := f.runs[v]
	if all == nil {
		return r.Copy(v)
	}
	if v == all.loops[len(all.loops)-1] {
		all.result = looppad.Pad(r, all.trips, all.loops...)
		for _, result := range all.results {
			r.Set(result, all.result(result))
		}
	}
	return nil
}
