package ssa

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// A Rewriter copies a body into a Builder, value by value.
type Rewriter struct {
	*Builder
	// Visit returns the new value for an old one. It is Copy unless the caller sets another.
	Visit func(old *ir.Value) *ir.Value
	// Guard is added to the guard of each value copied, except inside a loop, which takes it as a whole.
	Guard *ir.Value

	mapped   map[*ir.Value]*ir.Value
	unrolled map[*ir.Value][]iteration
}

// An iteration is one copy of an unrolled loop's body.
type iteration struct {
	reached *ir.Value
	values  map[*ir.Value]*ir.Value
}

// NewRewriter returns a rewriter that adds to b.
func NewRewriter(b *Builder) *Rewriter {
	r := &Rewriter{Builder: b, mapped: map[*ir.Value]*ir.Value{}, unrolled: map[*ir.Value][]iteration{}}
	r.Visit = r.Copy
	return r
}

// Rewrite returns a kernel like k, whose body is made by calling visit on each value in order.
func Rewrite(k *ir.Kernel, visit func(r *Rewriter, old *ir.Value) *ir.Value) *ir.Kernel {
	r := NewRewriter(New())
	r.Visit = func(old *ir.Value) *ir.Value { return visit(r, old) }
	r.Body(k.Body)
	return WithBody(k, r.Finish())
}

// WithBody returns a kernel like k with another body.
func WithBody(k *ir.Kernel, body []*ir.Value) *ir.Kernel {
	c := *k
	c.Body, c.Program = body, 0
	return &c
}

// New returns the new value for an old one that has been visited, and nil for nil.
func (r *Rewriter) New(old *ir.Value) *ir.Value { return r.mapped[old] }

// Set makes v the new value for old.
func (r *Rewriter) Set(old, v *ir.Value) { r.mapped[old] = v }

// Body visits each value of body.
func (r *Rewriter) Body(body []*ir.Value) {
	if len(r.mapped) == 0 {
		r.mapped = make(map[*ir.Value]*ir.Value, len(body))
		r.known.reserve(len(body))
	}
	for _, v := range body {
		r.Pos = v.Pos
		r.mapped[v] = r.Visit(v)
	}
}

// Demand returns the new value for an old one, which it first visits if it must, after its operands and its guard. None is a loop's.
func (r *Rewriter) Demand(old *ir.Value) *ir.Value {
	if old != nil && r.mapped[old] == nil {
		for _, a := range append(slices.Clip(old.Args), old.Guard) {
			r.Demand(a)
		}
		r.Pos = old.Pos
		r.mapped[old] = r.Visit(old)
	}
	return r.mapped[old]
}

// GuardOf returns the guard that a copy of old gets.
func (r *Rewriter) GuardOf(old *ir.Value) *ir.Value { return r.And(r.Guard, r.mapped[old.Guard]) }

// Draft returns old with new operands and guard, to be changed and given to Emit.
func (r *Rewriter) Draft(old *ir.Value) ir.Value {
	v := *old
	v.Args = make([]*ir.Value, len(old.Args))
	for i, a := range old.Args {
		v.Args[i] = r.mapped[a]
	}
	if v.Op.Guarded() {
		v.Guard = r.GuardOf(old)
	}
	return v
}

// Copy adds old as it is.
func (r *Rewriter) Copy(old *ir.Value) *ir.Value {
	switch old.Op {
	case ir.OpLoop:
		return r.CopyLoop(old, func() { r.Body(old.Body) })
	case ir.OpPhi:
		if invariant(old) {
			return r.mapped[old.Args[0]]
		}
		return r.Phi(r.mapped[old.Args[0]])
	case ir.OpResult:
		return r.result(old)
	}
	return r.Emit(r.Draft(old))
}

// Move adds old, an access or an address, as one into another memory, farther on by some bytes.
func (r *Rewriter) Move(old *ir.Value, m *ir.Memory, by *ir.Value) *ir.Value {
	v := r.Draft(old)
	v.Mem = m
	if v.Op == ir.OpAddr {
		return r.Binary(ir.OpAdd, r.Emit(v), by)
	}
	v.Args[0] = r.Binary(ir.OpAdd, v.Args[0], by)
	return r.Emit(v)
}

func invariant(phi *ir.Value) bool { return phi.Args[1] == phi || phi.Args[1] == phi.Args[0] }

// CopyLoop adds a loop like old. The function is to visit old's body. It is not called, and the result
// is nil, if the loop can never run.
func (r *Rewriter) CopyLoop(old *ir.Value, body func()) *ir.Value {
	delete(r.unrolled, old)
	guard, outer := r.GuardOf(old), r.Guard
	if r.Never(guard) {
		return nil
	}
	r.Guard = nil
	defer func() { r.Guard = outer }()
	return r.Loop(guard, old.Int, func() *ir.Value {
		body()
		r.CloseLoop(old)
		return r.mapped[old.Args[0]]
	})
}

// CloseLoop gives the copies of old's phis their next values.
func (r *Rewriter) CloseLoop(old *ir.Value) {
	again := r.Logic.Of(r.mapped[old.Args[0]])
	for _, v := range old.Body {
		if v.Op == ir.OpPhi && !invariant(v) {
			r.mapped[v].Args[1] = r.Given(again, r.mapped[v.Args[1]])
		}
	}
}

func (r *Rewriter) result(old *ir.Value) *ir.Value {
	loop, inner := old.Args[0], old.Args[1]
	if copies := r.unrolled[loop]; copies != nil {
		last := copies[0].values[inner]
		for _, it := range copies[1:] {
			last = r.Select(it.reached, it.values[inner], last)
		}
		return last
	}
	if r.mapped[loop] == nil {
		return r.Zero(old.Type)
	}
	return r.Result(r.mapped[loop], r.mapped[inner])
}

// Unroll adds, in place of a loop that runs at most count times, that many copies of its body.
// It returns the condition under which the loop would go on.
func (r *Rewriter) Unroll(loop *ir.Value, count int64) (again *ir.Value) {
	outer, guard := r.Guard, r.GuardOf(loop)
	var copies []iteration
	var reached *ir.Value
	for range count {
		r.Guard = r.And(guard, reached)
		it := iteration{reached, make(map[*ir.Value]*ir.Value, len(loop.Body))}
		for _, v := range loop.Body {
			switch {
			case v.Op != ir.OpPhi:
				r.Body([]*ir.Value{v})
			case copies == nil:
				r.mapped[v] = r.mapped[v.Args[0]]
			default:
				r.mapped[v] = copies[len(copies)-1].values[v.Args[1]]
				if r.mapped[v] == nil {
					r.mapped[v] = r.mapped[v.Args[1]] // defined before the loop
				}
			}
			it.values[v] = r.mapped[v]
		}
		copies = append(copies, it)
		reached = r.And(reached, r.mapped[loop.Args[0]])
		if r.Never(reached) {
			break
		}
	}
	r.Guard, r.unrolled[loop] = outer, copies
	return reached
}

// Sweep removes the values that no effect needs. It changes body and its loops in place.
func Sweep(body []*ir.Value) []*ir.Value {
	live := make(map[*ir.Value]bool, len(body))
	var work []*ir.Value
	need := func(v *ir.Value) {
		if v != nil && !live[v] {
			live[v] = true
			work = append(work, v)
		}
	}
	for v := range ir.Walk(body) {
		if v.HasEffect() {
			need(v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		need(v.Guard)
		for _, a := range v.Args {
			need(a)
		}
	}
	return Keep(body, func(v *ir.Value) bool { return live[v] })
}

// Keep removes the values for which keep is false, in place, inside loops too.
func Keep(body []*ir.Value, keep func(*ir.Value) bool) []*ir.Value {
	body = slices.DeleteFunc(body, func(v *ir.Value) bool { return !keep(v) })
	for _, v := range body {
		if v.Op == ir.OpLoop {
			v.Body = Keep(v.Body, keep)
		}
	}
	return body
}

// Without returns a kernel like k, less the values, all without a result, for which drop is true.
func Without(k *ir.Kernel, drop func(*ir.Value) bool) *ir.Kernel {
	return Rewrite(k, func(r *Rewriter, v *ir.Value) *ir.Value {
		if drop(v) {
			return nil
		}
		return r.Copy(v)
	})
}

// Hoisted returns a kernel like k, in which some values of the top level come just before an earlier one, with all that they need.
func Hoisted(k *ir.Kernel, before map[*ir.Value][]*ir.Value) *ir.Kernel {
	r := NewRewriter(New())
	for i, v := range k.Body {
		for _, early := range before[v] {
			r.Demand(early)
		}
		if r.New(v) == nil {
			r.Body(k.Body[i : i+1])
		}
	}
	return WithBody(k, r.Finish())
}

// Size returns the number of operations in body, leaving out constants.
func Size(body []*ir.Value) (n int) {
	for v := range ir.Walk(body) {
		if v.Op != ir.OpConst {
			n++
		}
	}
	return n
}
