// Package forward is store-to-load forwarding and dead store elimination within one work-item.
//
// It walks a kernel in order, and keeps for each memory the facts that earlier accesses left: where this guard held,
// these bytes held this value. A load is answered from the latest facts that cover it, unless an access that may
// overlap stands in between. A barrier ends the facts about bytes that other work-items touch.
//
//	t[i] = a;                   t[i] = a;
//	if (c) t[i] = b;      →     if (c) t[i] = b;      →     t[i] = c ? b : a;
//	y[i] = t[i];                y[i] = c ? b : a;           y[i] = c ? b : a;
//
// The second step is in stores.go.
package forward

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

const (
	maxRounds = 6
	// reach is how many earlier accesses to its memory each access is compared with.
	reach = 512
)

// Kernel returns k with loads replaced by what the work-item has already stored or loaded there, and
// without the stores that it overwrites unseen.
func Kernel(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	for range maxRounds {
		f := &forwarder{memory: newMemory(k, r, ctx), Rewriter: ssa.NewRewriter(ssa.New()), facts: map[*ir.Memory][]fact{}}
		f.Visit = f.visit
		f.Body(k.Body)
		if !f.changed {
			break
		}
		// A forwarded value may be an index or a condition, and settle more.
		k = simplify.Kernel(ssa.WithBody(k, f.Finish()), r)
	}
	return mergeStores(k, newMemory(k, r, ctx))
}

// memory answers the questions that moving a kernel's accesses raises.
type memory struct {
	analysis *access.Analysis
	prover   *access.Prover
	accesses map[*ir.Value]*access.Access
	byMemory map[*ir.Memory][]*access.Access
	owned    map[*access.Access]bool
	// memories is the order in which to ask about them, on which it may depend what the budget allows.
	memories []*ir.Memory
}

func newMemory(k *ir.Kernel, r ir.Range, ctx *pass.Context) *memory {
	m := &memory{
		analysis: ctx.Analyze(k, r), prover: &ctx.Prover,
		accesses: map[*ir.Value]*access.Access{}, byMemory: map[*ir.Memory][]*access.Access{}, owned: map[*access.Access]bool{},
	}
	for _, x := range m.analysis.Accesses() {
		if m.byMemory[x.Mem] == nil {
			m.memories = append(m.memories, x.Mem)
		}
		m.accesses[x.Value], m.byMemory[x.Mem] = x, append(m.byMemory[x.Mem], x)
	}
	return m
}

// synchronizes reports whether other work-items may see what was stored before v, or change what is loaded after.
func synchronizes(v *ir.Value) bool {
	return traits.IsBarrier(v) || traits.Rigid(v) || v.Op == ir.OpAtomic
}

// own reports whether no other work-item conflicts with x, so that synchronization means nothing to it.
func (m *memory) own(x *access.Access) bool {
	own, ok := m.owned[x]
	if !ok {
		own = x.Mem.Space == ir.Private || !slices.ContainsFunc(m.byMemory[x.Mem], func(y *access.Access) bool {
			return (x.Writes() || y.Writes()) && m.prover.Meet(x, y) > access.Item
		})
		m.owned[x] = own
	}
	return own
}

// A fact is an earlier access: where its guard held, its bytes held value. Once that is no longer known,
// value is nil, and the fact only stands in the way.
type fact struct {
	*access.Access
	guard, value *ir.Value
}

type forwarder struct {
	*memory
	*ssa.Rewriter
	facts   map[*ir.Memory][]fact
	changed bool
}

// forget drops the values of the facts of a memory for which stale is true.
func (f *forwarder) forget(m *ir.Memory, stale func(*access.Access) bool) {
	for i, known := range f.facts[m] {
		if known.value != nil && stale(known.Access) {
			f.facts[m][i].value = nil
		}
	}
}

func (f *forwarder) synchronize() {
	for _, m := range f.memories {
		f.forget(m, func(x *access.Access) bool { return !f.own(x) })
	}
}

func (f *forwarder) visit(v *ir.Value) *ir.Value {
	if v.Op == ir.OpLoop {
		return f.loop(v)
	}
	if synchronizes(v) {
		f.synchronize()
	}
	x := f.accesses[v]
	if x == nil {
		return f.Copy(v)
	}
	known := fact{Access: x, guard: f.GuardOf(v)}
	var result *ir.Value
	if v.Op == ir.OpLoad && !v.Volatile && v.Type.Lanes() == 1 {
		facts := f.facts[v.Mem]
		result = f.recall(facts[max(len(facts)-reach, 0):], query{x, 0, v.Type, known.guard, x.When})
		f.changed = f.changed || result != nil
	}
	if result == nil {
		result = f.Copy(v)
	}
	switch {
	case x.Ordered() || x.Accessed().Lanes() > 1:
	case v.Op == ir.OpStore:
		known.value = f.New(v.Args[1])
	default:
		known.value = result
	}
	f.facts[v.Mem] = append(f.facts[v.Mem], known)
	return result
}

// loop keeps the facts that no iteration can spoil; those learnt inside end with the iteration.
func (f *forwarder) loop(loop *ir.Value) *ir.Value {
	for v := range ir.Walk(loop.Body) {
		if synchronizes(v) {
			f.synchronize()
		}
		if y := f.accesses[v]; y != nil && y.Writes() {
			f.forget(v.Mem, func(x *access.Access) bool { return !access.Apart(x, y) })
		}
	}
	counts := map[*ir.Memory]int{}
	for m, facts := range f.facts {
		counts[m] = len(facts)
	}
	result := f.Copy(loop)
	for m, facts := range f.facts {
		f.facts[m] = facts[:counts[m]]
	}
	return result
}

// A query asks for part of what a load reads, wherever a condition holds. The condition is kept both as a
// new value, which is quick to reason about, and in the analysis of the old kernel, which knows arithmetic.
type query struct {
	load   *access.Access
	offset int64
	typ    ir.Type
	guard  *ir.Value
	when   *affine.Cond
}

// recall returns the answer to a query, if the facts give all of it.
func (f *forwarder) recall(facts []fact, q query) *ir.Value {
	for i, known := range slices.Backward(facts) {
		distance, fixed := access.Distance(known.Access, q.load)
		at := distance + q.offset
		switch {
		case fixed && (at >= known.Size || -at >= q.typ.Size()), !known.Writes() && (!fixed || known.value == nil):
			continue
		case !fixed && access.Apart(known.Access, q.load), f.Never(f.And(q.guard, known.guard)):
			continue
		case known.value == nil || !fixed && !access.Coincide(known.Access, q.load):
			return nil
		case !fixed:
			at = q.offset
		}
		if at < 0 || at+q.typ.Size() > known.Size {
			if known.Writes() {
				return f.halves(facts[:i+1], q)
			}
			continue
		}
		rest := q
		rest.guard = f.And(q.guard, f.Not(known.guard))
		rest.when = f.analysis.Space.And(f.analysis.Space.Not(f.analysis.Cond(known.Guard)), q.when)
		value := f.Part(q.typ, known.value, at)
		if f.Never(rest.guard) || f.analysis.Never(rest.when) {
			return f.Given(f.Logic.Of(q.guard), value)
		}
		if known.Writes() {
			if older := f.recall(facts[:i], rest); older != nil {
				return f.Select(known.guard, value, older)
			}
			return nil
		}
	}
	return nil
}

// halves answers a query whose bytes were stored in pieces.
func (f *forwarder) halves(facts []fact, q query) *ir.Value {
	whole := q.typ
	q.typ = ir.Int(whole.Size() / 2)
	if q.typ == ir.Void {
		return nil
	}
	low := f.recall(facts, q)
	q.offset += q.typ.Size()
	if high := f.recall(facts, q); low != nil && high != nil {
		return f.Op(ir.OpPack, whole, low, high)
	}
	return nil
}
