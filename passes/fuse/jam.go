package fuse

import (
	"slices"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
	"github.com/fusec/fusec/passes/simplify"
)

// jam merges neighbouring loops that have as many trips and use the same buffer, so that what one stores in an
// iteration can be forwarded to the other. Each loop's own iterations keep their order, and so does each sum.
func jam(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	if !k.Any(pass.IsLoop) {
		return k
	}
	j := &jammer{kernel: k, analysis: ctx.Analyze(k, r), runs: map[*ir.Value]*run{}}
	var open *run
	for _, v := range k.Body {
		next := j.start(v)
		switch {
		case next != nil && open != nil && j.joins(open, next):
			open.loops, open.accesses = append(open.loops, v), append(open.accesses, next.accesses...)
			for _, loop := range open.loops {
				j.runs[loop] = open
			}
		case next != nil:
			open = next
		case open != nil && !j.passes(open, v):
			open = nil
		}
	}
	if len(j.runs) == 0 {
		return k
	}
	return simplify.Kernel(ssa.Rewrite(k, j.visit), r)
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

type jammer struct {
	kernel   *ir.Kernel
	analysis *access.Analysis
	runs     map[*ir.Value]*run
}

func orders(v *ir.Value) bool { return pass.IsBarrier(v) || pass.Rigid(v) || v.Op == ir.OpAtomic }

// start returns a run of one loop, or nil if v is no loop that can be in one.
func (j *jammer) start(v *ir.Value) *run {
	if v.Op != ir.OpLoop || (&ir.Kernel{Body: v.Body}).Any(orders) {
		return nil
	}
	trips, ok := pass.CanPad(j.kernel, v, j.analysis)
	if !ok {
		return nil
	}
	r := &run{loops: []*ir.Value{v}, trips: trips}
	for inner := range ir.Walk(v.Body) {
		if inner.Op.IsAccess() {
			r.accesses = append(r.accesses, loopAccess{j.analysis.Access(inner), v})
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
func (j *jammer) passes(r *run, v *ir.Value) bool {
	return !r.needs(v) && !(&ir.Kernel{Body: []*ir.Value{v}}).Any(func(v *ir.Value) bool {
		return orders(v) || v.Op.IsAccess() && slices.ContainsFunc(r.accesses, func(x loopAccess) bool {
			return x.Mem == v.Mem && (x.Writes() || v.Op != ir.OpLoad)
		})
	})
}

func (j *jammer) joins(r, next *run) bool {
	loop, shared := next.loops[0], false
	if r.trips != next.trips || r.loops[0].Guard != loop.Guard || r.needs(loop) {
		return false
	}
	for _, x := range r.accesses {
		for _, y := range next.accesses {
			if shared = shared || x.Mem == y.Mem; x.Mem == y.Mem && (x.Writes() || y.Writes()) && access.Overtakes(x.Access, x.loop, y.Access, loop) {
				return false
			}
		}
	}
	return shared
}

func (j *jammer) visit(r *ssa.Rewriter, v *ir.Value) *ir.Value {
	if v.Op == ir.OpResult && j.runs[v.Args[0]] != nil {
		all := j.runs[v.Args[0]]
		if all.result != nil {
			return all.result(v)
		}
		all.results = append(all.results, v)
		return nil
	}
	all := j.runs[v]
	if all == nil {
		return r.Copy(v)
	}
	if v == all.loops[len(all.loops)-1] {
		all.result = pass.Pad(r, all.trips, all.loops...)
		for _, result := range all.results {
			r.Set(result, all.result(result))
		}
	}
	return nil
}
