package barrier

import (
	"slices"

	"github.com/fusec/fusec/internal/bdd"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A barrier is needed if an access that may come before it and one that may come after it, with no other
// barrier certain to be between, can meet across work-items. Barriers are judged one at a time, each with
// those already dropped out of the way.

// Kernels removes the barriers that are not needed, and the fences that the others do not need.
func Kernels(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) (gain bool) {
		if !n.Kernel.Any(traits.IsBarrier) {
			return false
		}
		j := newJudge(n, ctx)
		for v := range ir.Walk(n.Kernel.Body) {
			if traits.IsBarrier(v) && !j.judge(v) {
				gain = true
			}
		}
		n.Kernel = ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
			fences, kept := j.fences[old]
			if !traits.IsBarrier(old) {
				return r.Copy(old)
			} else if !kept {
				return nil
			}
			v := r.Draft(old)
			v.Int = fences
			return r.Emit(v)
		})
		return gain
	})
	return nil
}

type judge struct {
	prover   *access.Prover
	logic    *ssa.Logic
	top      []*ir.Value
	loopOf   map[*ir.Value]*ir.Value
	accesses map[*ir.Value]*access.Access
	spaces   map[ir.Space]bool   // that it accesses
	fences   map[*ir.Value]int64 // of the barriers that are still there
	// frozen is set if work-items may signal to each other, and so need an order between any two accesses.
	frozen bool
}

func newJudge(n *ir.Node, ctx *pass.Context) *judge {
	j := &judge{
		prover: &ctx.Prover, logic: ssa.NewLogic(), top: n.Kernel.Body,
		loopOf: map[*ir.Value]*ir.Value{}, accesses: map[*ir.Value]*access.Access{}, fences: map[*ir.Value]int64{},
		spaces: map[ir.Space]bool{},
	}
	for _, x := range ctx.Accesses(n) {
		j.accesses[x.Value], j.spaces[x.Space()] = x, true
	}
	used := map[*ir.Value]bool{}
	for v := range ir.Walk(n.Kernel.Body) {
		for _, inner := range v.Body {
			j.loopOf[inner] = v
		}
		if traits.IsBarrier(v) {
			j.fences[v] = v.Int
		}
		for _, a := range v.Args {
			used[a] = true
		}
	}
	// An atomic whose result is dropped, as in a histogram, tells its work-item nothing.
	j.frozen = n.Kernel.Any(func(v *ir.Value) bool {
		return v.Op == ir.OpFence || (v.Volatile || v.Op == ir.OpAtomic && used[v]) && v.Space() != ir.Private
	})
	return j
}

var fenceOf = map[ir.Space]int64{ir.Local: ir.FenceLocal, ir.Global: ir.FenceGlobal}

// judge narrows or drops a barrier, and reports whether it stays.
func (j *judge) judge(barrier *ir.Value) bool {
	had := j.fences[barrier]
	delete(j.fences, barrier)
	var needed int64
	for _, space := range []ir.Space{ir.Local, ir.Global} {
		if j.meet(j.exposed(barrier, space, true), j.exposed(barrier, space, false)) {
			needed |= fenceOf[space]
		}
	}
	switch {
	case j.frozen && len(j.exposedAnywhere(barrier, true)) > 0 && len(j.exposedAnywhere(barrier, false)) > 0:
		j.fences[barrier] = had
	case needed == 0:
		return false
	case needed&^had != 0: // the source leaves out a fence, and may rely on the others doing its work
		j.fences[barrier] = had
	default:
		j.fences[barrier] = needed
	}
	return true
}

func (j *judge) exposedAnywhere(barrier *ir.Value, backward bool) []*access.Access {
	return append(j.exposed(barrier, ir.Local, backward), j.exposed(barrier, ir.Global, backward)...)
}

func (j *judge) meet(before, after []*access.Access) bool {
	for _, x := range before {
		for _, y := range after {
			if x.Mem == y.Mem && (x.Writes() || y.Writes()) && j.prover.Meet(x, y) > access.Item {
				return true
			}
		}
	}
	return false
}

// A walk collects the accesses to one space that can be reached from a barrier, in one direction, without
// passing another that has the fence. It carries the condition under which the way is still open.
type walk struct {
	*judge
	space    ir.Space
	backward bool
	found    []*access.Access
}

func (j *judge) exposed(barrier *ir.Value, space ir.Space, backward bool) []*access.Access {
	w := &walk{judge: j, space: space, backward: backward}
	for at := barrier; at != nil && j.spaces[space]; at = j.loopOf[at] {
		loop, body := j.loopOf[at], j.top
		if loop != nil {
			body = loop.Body
		}
		i := slices.Index(body, at)
		rest := body[i+1:]
		if backward {
			rest = body[:i]
		}
		if open := w.scan(rest, j.logic.Of(at.Guard)); loop == nil || !w.leaves(loop, open) {
			break
		}
	}
	return w.found
}

// leaves goes on from the end of a loop's body that the walk has reached, round the back edge, and
// reports whether the walk can also get out of the loop.
func (w *walk) leaves(loop *ir.Value, open bdd.Ref) bool {
	l, again := w.logic, w.logic.Of(loop.Args[0])
	if w.backward {
		if open != bdd.False {
			w.scan(loop.Body, again)
		}
		return open != bdd.False
	}
	if l.And(open, again) != bdd.False {
		open = l.Or(open, w.scan(loop.Body, bdd.True))
	}
	return l.And(open, l.Not(again)) != bdd.False
}

// scan walks over values, and returns the condition under which the way is open beyond them.
func (w *walk) scan(values []*ir.Value, open bdd.Ref) bdd.Ref {
	l, next := w.logic, slices.All(values)
	if w.backward {
		next = slices.Backward(values)
	}
	for _, v := range next {
		if open == bdd.False {
			break
		}
		switch x := w.accesses[v]; {
		case !v.Op.Guarded() || l.And(open, l.Of(v.Guard)) == bdd.False:
		case w.fences[v]&fenceOf[w.space] != 0:
			open = l.And(open, l.Not(l.Of(v.Guard)))
		case v.Op == ir.OpLoop:
			w.scan(v.Body, bdd.True) // and the loop counts as no obstacle
		case x != nil && x.Mem.Space == w.space:
			w.found = append(w.found, x)
		}
	}
	return open
}
