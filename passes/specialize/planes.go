package specialize

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/looppad"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Many stencils give a work-item a whole column, through which it marches plane by plane. No store in a loop can be streamed or
// computed again, so the loop becomes one more dimension of the launch. What it carried from trip to trip is loaded again:
//
//	below = a[0]; for (z = 1; z < d; z++) { here = a[z]; b[z] = here - below; below = here; }
//	⇒  b[t+1] = a[t+1] - (t == 0 ? a[0] : a[t])     for each t below d-1
//
// Stores before the loop get a plane of their own, and those after it join its last trip. The planes are independent if no two
// work-items of the new launch conflict. If no later pass gains on the result, it runs from its source.

// farthestBack bounds the trips from which a value is carried. A sum is carried from all.
const farthestBack = 16

// Planes gives each trip of a marching stencil a work-item.
func Planes(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		name := n.Kernel.Name
		if ctx.ChoiceOf(n).Depth < 0 || n.Range.Dims == 3 || pass.Scoped(n) || !ctx.Budget.MaySearch(name) {
			return false
		}
		defer ctx.Budget.Searched(name, ctx.Budget.Used)
		m, flat := marchOf(n.Kernel, n.Range, ctx), *n
		if m == nil {
			return false
		}
		flat.Kernel, flat.Range = m.byPlanes(n.Kernel, n.Range, ctx)
		if flat.Kernel != nil && cost.PlainPays(ctx.Estimate(&flat), cost.Marching(ctx.Estimate(n), m.alongRows, ctx.Target), ctx.Always) {
			n.Kernel, n.Range = flat.Kernel, flat.Range
			abi.DropUnused(n)
		}
		return false
	})
	return nil
}

// A march is a kernel with one loop, whose body every work-item that enters it runs equally often.
type march struct {
	*ssa.Builder
	before, after []*ir.Value
	loop          *ir.Value
	// last is the trip that ends the loop.
	last    int64
	ids     ssa.IDs
	written map[*ir.Memory]bool
	// steps has the bytes by which the loop's accesses to each memory move in a trip.
	steps map[*ir.Memory]int64
	// alongRows is set if it stores one element after another.
	alongRows bool
	// failed is set if a value cannot be had again.
	failed bool
}

// marchOf returns nil for any other kernel, and for one whose loop stores nothing.
func marchOf(k *ir.Kernel, r ir.Range, ctx *pass.Context) *march {
	at := slices.IndexFunc(k.Body, traits.IsLoop)
	if at < 0 || traits.Cooperative(k) {
		return nil
	}
	m := &march{Builder: ssa.New(), before: k.Body[:at], loop: k.Body[at], after: k.Body[at+1:], written: traits.Written(k)}
	if slices.ContainsFunc(slices.Concat(m.loop.Body, m.after), traits.IsLoop) || !slices.ContainsFunc(m.loop.Body, (*ir.Value).HasEffect) {
		return nil
	}
	a := ctx.Analyze(k, r)
	last, bounded := a.Last(m.loop)
	if !bounded || last == 0 || last+2 > mostFlatItems/r.Items() {
		return nil
	}
	s, trip := a.Space, a.Trip(m.loop)
	if !a.Never(s.And(s.Not(a.Cond(m.loop.Args[0])), s.AtLeastZero(trip.Times(-1).Plus(last-1)), a.When(m.loop))) {
		return nil
	}
	m.last, m.steps = last, map[*ir.Memory]int64{}
	for _, x := range a.Accesses() {
		m.steps[x.Mem] = cmp.Or(m.steps[x.Mem], x.Offset.Coefficient(trip.Terms[0].Atom))
		m.alongRows = m.alongRows || x.Writes() && omega.Abs(m.steps[x.Mem]) == x.Size
	}
	return m
}

// byPlanes returns a marching stencil with one more dimension, or nil. That comes first if the loop runs along a row.
func (m *march) byPlanes(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range) {
	dim := lo.Ternary(m.alongRows, 0, r.Dims)
	early := lo.Ternary[int64](slices.ContainsFunc(m.before, (*ir.Value).HasEffect), 1, 0)
	wider := ir.Range{Dims: r.Dims + 1, Global: [3]int64(slices.Insert(slices.Clone(r.Global[:]), dim, early+m.last+1))}
	ids := ssa.LaunchIDs(m.Builder).Global
	m.ids.Global = [3]*ir.Value(append(slices.Delete(slices.Clone(ids[:]), dim, dim+1), m.Index(0)))
	trip := m.With(ir.OpSub, ids[dim], early)
	if early > 0 {
		m.outside(ids[dim], nil).run(m.before)
	}
	inside := m.at(trip, m.Below(trip, m.last+1))
	inside.Guard = m.And(inside.Guard, inside.value(m.loop.Guard))
	inside.run(m.loop.Body)
	m.at(trip, m.Is(trip, m.last)).run(m.after)
	if m.failed {
		return nil, r
	}
	k = ssa.WithBody(k, m.Finish())
	wider.Global = traits.ActiveBox(ctx.Analyze(k, wider), k)
	if wider.Items() == 0 {
		return nil, r
	}
	k = m.joinLoads(simplify.Kernel(k, wider))
	if !ctx.IsStencil(k, wider) || !independent(k, wider, ctx) {
		return nil, r
	}
	return k, wider
}

// joinLoads makes one load of a choice between two of the same place, as a carried value mostly is.
func (m *march) joinLoads(k *ir.Kernel) *ir.Kernel {
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if v.Op != ir.OpSelect {
			return r.Copy(v)
		}
		x, y := r.New(v.Args[1]), r.New(v.Args[2])
		if x.Op != ir.OpLoad || y.Op != ir.OpLoad || x.Mem != y.Mem || x.Args[0] != y.Args[0] || x.Volatile || y.Volatile || m.written[x.Mem] {
			return r.Copy(v)
		}
		return r.Load(v.Type, x.Mem, x.Args[0], r.Or(r.Condition(x.Guard), r.Condition(y.Guard)))
	})
}

// A plane adds the code of one trip, or of what comes before or after the loop, under its Guard.
type plane struct {
	*ssa.Rewriter
	march *march
	trip  *ir.Value
	// zero, if it is set, is 0 under the guard, and grows by one from plane to plane.
	zero *ir.Value
	// back counts the trips from the work-item's own to this one.
	back int
	// first is for the values with which the loop starts, previous for the trip before, and ended for those with which it ends.
	first, previous, ended *plane
}

func (m *march) at(trip, guard *ir.Value) *plane {
	return &plane{Rewriter: m.ids.Rewriter(m.Builder, guard), march: m, trip: trip}
}

// outside returns the plane for code from before the loop, which runs where some count of planes is zero. Its accesses move with that
// count as the loop's do. That changes no address, and shows them for the neighbours that they are.
func (m *march) outside(count, guard *ir.Value) *plane {
	p := m.at(nil, m.And(guard, m.Is(count, 0)))
	p.zero = count
	return p
}

// run adds some values in their order.
func (p *plane) run(values []*ir.Value) {
	for _, v := range values {
		p.add(v)
	}
}

// value is add for one that is needed out of its turn.
func (p *plane) value(v *ir.Value) *ir.Value {
	if v != nil && p.New(v) == nil {
		p.march.failed = p.march.failed || v.HasEffect() || v.Op.IsAccess() && p.march.written[v.Mem]
		p.add(v)
	}
	return p.New(v)
}

func (p *plane) add(v *ir.Value) {
	m := p.march
	switch {
	case p.New(v) != nil:
	case v.Op == ir.OpResult:
		if p.ended == nil {
			p.ended = m.at(p.trip, p.And(p.Guard, p.value(m.loop.Guard)))
		}
		p.Set(v, p.ended.value(v.Args[1]))
	case v.Op == ir.OpPhi && access.IsCounter(v):
		p.value(v.Args[0])
		p.Set(v, looppad.CounterAt(p.Rewriter, v, p.trip))
	case v.Op == ir.OpPhi && p.back == farthestBack:
		m.failed = true
		p.Set(v, p.Zero(v.Type))
	case v.Op == ir.OpPhi:
		starts := p.Is(p.trip, 0)
		if p.first == nil {
			p.first, p.previous = m.outside(p.trip, p.Guard), m.at(p.With(ir.OpSub, p.trip, 1), p.And(p.Guard, p.Not(starts)))
			p.previous.back = p.back + 1
		}
		p.Set(v, p.Select(starts, p.first.value(v.Args[0]), p.previous.value(v.Args[1])))
	default:
		for _, needed := range append(slices.Clip(v.Args), v.Guard) {
			p.value(needed)
		}
		if v.Op.IsAccess() && p.zero != nil {
			p.Pos = v.Pos
			p.Set(v, p.Move(v, v.Mem, p.With(ir.OpMul, p.zero, m.steps[v.Mem])))
		} else {
			p.Body([]*ir.Value{v})
		}
	}
}
