package coarsen

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Where a size is a symbol, a row may end at any lane, so the lanes' guards differ and their accesses do not join. But what holds in
// the first lane and the last holds in those between:
//
//	if (i < n) y[i] = x[i];      →      if (4*id + 3 < n) y4[id] = x4[id];
//	                                    else for (i = 4*id; i < 4*id + 4; i++) if (i < n) y[i] = x[i];
//
// The guards and clamps of a stencil go the same way, away from both ends.

// An inside is the work-items that are before each end that a symbol gives a range, and past the border at its start.
type inside struct {
	kernel   *ir.Kernel
	analysis *access.Analysis
	// margins are all at least 0 there. Each is a multiple of one id, plus a symbolic form.
	margins []affine.Form
}

func findInside(k *ir.Kernel, a *access.Analysis) inside {
	in := inside{kernel: k, analysis: a}
	if len(a.Global[0].Terms) != 1 || !k.Any(ssa.IsSymbol) {
		return in
	}
	var note func(c *affine.Cond)
	note = func(c *affine.Cond) {
		for _, part := range c.Parts {
			note(part)
		}
		in.add(c.Form)
		in.add(c.Form.Times(-1).Plus(-1))
	}
	for _, v := range k.Body {
		if c := in.choice(v); c != nil {
			note(c)
		}
	}
	if a.Never(in.condition()) {
		in.margins = nil
	}
	return in
}

func (in inside) condition() *affine.Cond {
	s, all := in.analysis.Space, affine.True
	for _, margin := range in.margins {
		all = s.And(all, s.AtLeastZero(margin))
	}
	return all
}

// choice returns the condition of a comparison, or that under which a minimum or a maximum is its first operand; or nil.
func (in inside) choice(v *ir.Value) *affine.Cond {
	switch a := in.analysis; v.Op {
	case ir.OpLtS, ir.OpLtU, ir.OpEq:
		return a.Cond(v)
	case ir.OpMinS:
		return a.Space.AtMost(a.Signed(v.Args[0]), a.Signed(v.Args[1]))
	case ir.OpMaxS:
		return a.Space.Less(a.Signed(v.Args[1]), a.Signed(v.Args[0]))
	}
	return nil
}

// add takes a form for a margin if it is one.
func (in *inside) add(f affine.Form) {
	moving := f.Only(func(t affine.Term) bool { return !t.Atom.Form().Symbolic() })
	if len(moving.Terms) != 1 || !f.Valid() {
		return
	}
	id := moving.Terms[0].Atom
	_, isID := id.Tag.(access.ID)
	step, rest := moving.Terms[0].Times, f.Sub(moving)
	ends, starts := step < 0 && !rest.IsConst(), step == 1 && rest.IsConst() && -rest.Const <= min(id.Hi/4, widestBorder)
	if !isID || !ends && !starts {
		return
	}
	if i := slices.IndexFunc(in.margins, f.Parallel); i >= 0 {
		in.margins[i].Const = min(in.margins[i].Const, f.Const)
	} else {
		in.margins = append(in.margins, f)
	}
}

// code returns the kernel as it is inside.
func (in inside) code() *ir.Kernel {
	if in.margins == nil {
		return in.kernel
	}
	s, given := in.analysis.Space, in.condition()
	return ssa.Rewrite(in.kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		c := in.choice(v)
		if c == nil || !c.Known() {
			return r.Copy(v)
		}
		always := in.analysis.Never(s.And(s.Not(c), given))
		switch {
		case !always && !in.analysis.Never(s.And(c, given)):
			return r.Copy(v)
		case v.Type == ir.Bool:
			return r.Bool(always)
		case always:
			return r.New(v.Args[0])
		}
		return r.New(v.Args[1])
	})
}

func notNegative(b *ssa.Builder, f affine.Form) *ir.Value {
	return b.Not(b.Op(ir.OpLtS, ir.Bool, simplify.Materialize(b, f), b.Index(0)))
}

// around returns a kernel that does the work of some lanes: as wide does if all are inside, and else one by one.
func (in inside) around(wide *ir.Kernel, count int64) *ir.Kernel {
	if in.margins == nil {
		return wide
	}
	b, id := ssa.New(), in.analysis.Global[0].Terms[0].Atom
	var all *ir.Value
	for _, margin := range in.margins {
		step := margin.Coefficient(id)
		all = b.And(all, notNegative(b, margin.AddTimes(step*(count-1), id.Form()).Plus(min(step, 0)*(count-1))))
	}
	ids := ssa.LaunchIDs(b)
	ids.Rewriter(b, all).Body(wide.Body)
	first := b.With(ir.OpMul, ids.Global[0], count)
	b.Count(b.Not(all), b.Index(0), b.Index(1), b.Index(count), func(lane, guard *ir.Value) {
		ids.Global[0] = b.Binary(ir.OpAdd, first, lane)
		ids.Rewriter(b, guard).Body(in.kernel.Body)
	})
	return ssa.WithBody(in.kernel, b.Finish())
}
