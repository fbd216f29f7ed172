// Package serialize turns a whole work-group, barriers included, into loops in one work-item, for a CPU.
//
// The body is cut at its barriers into stretches, and each becomes a loop over the group's items, which the
// driver's compiler vectorizes. A loop that holds a barrier, or that strides over memory with the items side by
// side, stays outside those. A value that a later stretch needs is computed again if that is cheap, and else
// kept in an array. A CPU's driver does much the same by itself, but keeps every value, and vectorizes little.
package serialize

import (
	"slices"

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

// Run serializes the launches whose work-items work together.
func Run(g *ir.Graph, ctx *pass.Context) error {
	if !ctx.Target.CPU {
		return nil
	}
	// Launches of one kernel may have been recorded or not, so they are not taken together.
	for _, n := range pass.Nodes(g) {
		if n.Range.GroupSize() < 2 || ctx.ChoiceOf(n).Lanes < 0 || pass.Tentative(n) && n.Range.Items() < cost.SmallLaunch {
			continue
		}
		type question struct {
			kernel *ir.Kernel
			extent ir.Range
		}
		k := pass.Once(ctx, question{n.Kernel, n.Range}, func() *ir.Kernel { return kernel(n.Kernel, n.Range, ctx) })
		if k == nil {
			continue
		}
		for d, size := range n.Range.Local {
			n.Range.Global[d], n.Range.Local[d] = n.Range.Global[d]/size, 1
		}
		n.Kernel = k
		pass.Commit(n)
	}
	return nil
}

// kernel returns nil for a kernel that is better left to the driver, or must be.
func kernel(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	ownAddress := func(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Mem.Space != ir.Global }
	if !traits.Cooperative(k) || k.Any(traits.Rigid) || k.Any(ownAddress) || cost.NeedsItems(k, ctx.Target) {
		return nil
	}
	a := ctx.Analyze(k, r)
	if padded := looppad.PadAll(k, a, func(loop *ir.Value) bool { return sideBySide(loop, a) }); padded != k {
		k = simplify.Kernel(padded, r)
	}
	k = looppad.Trim(k, ctx.Analyze(k, r))
	p := newPlan(k, r, ctx.Analyze(k, r))
	k = p.emit()
	if traits.OwnBytes(k, ir.Private) > cost.StackBytes {
		return nil
	}
	return k
}

// sideBySide reports whether neighbouring work-items go through a loop with neighbouring accesses.
func sideBySide(loop *ir.Value, a *access.Analysis) bool {
	balance := 0
	for v := range ir.Walk(loop.Body) {
		if !v.Op.IsAccess() || v.Space() == ir.Private {
			continue
		}
		x := a.Access(v)
		if step, known := a.Step(x.Offset); !known || omega.Abs(step) > 2*x.Size {
			balance--
		} else if step != 0 {
			balance++
		}
	}
	return balance > 0
}

// A stretch is values that all the items run through, one item after another.
type stretch struct {
	values []*ir.Value
	// end is the value of the kernel in whose place it goes.
	end *ir.Value
}

// A plan says where each value of a kernel is computed.
type plan struct {
	kernel   *ir.Kernel
	extent   ir.Range
	analysis *access.Analysis
	written  map[*ir.Memory]bool
	varying  map[*ir.Value]bool
	// outer holds the loops that stay outside the loops over the items, and owner the nearest around each value.
	outer map[*ir.Value]bool
	owner map[*ir.Value]*ir.Value
	// stretchOf has no entry for what is computed once for the whole group, or wherever it is needed.
	stretchOf map[*ir.Value]*stretch
	cheap     map[*ir.Value]bool
	kept      map[*ir.Value]*ir.Memory
}

func newPlan(k *ir.Kernel, r ir.Range, a *access.Analysis) *plan {
	p := &plan{
		kernel: k, extent: r, analysis: a, written: traits.Written(k), varying: traits.Varying(k, func(id *ir.Value) bool { return r.Local[id.Int] > 1 }),
		outer: map[*ir.Value]bool{}, owner: map[*ir.Value]*ir.Value{}, stretchOf: map[*ir.Value]*stretch{},
		cheap: map[*ir.Value]bool{}, kept: map[*ir.Value]*ir.Memory{},
	}
	p.findOuter(k.Body)
	p.spread()
	p.divide(k.Body, nil)
	for v := range ir.Walk(k.Body) {
		for _, a := range append(slices.Clip(v.Args), v.Guard) {
			if p.outer[v] || v.Op == ir.OpPhi && p.outer[p.owner[v]] || p.stretchOf[a] != p.stretchOf[v] {
				p.keep(a)
			}
		}
	}
	if k.Any(ssa.IsSymbol) { // then even short rows are loops, and the copies would be much of each trip
		p.carryInPlace()
	}
	return p
}

func (p *plan) findOuter(body []*ir.Value) {
	for _, v := range body {
		if v.Op == ir.OpLoop && ((&ir.Kernel{Body: v.Body}).Any(traits.IsBarrier) || !p.varying[v] && sideBySide(v, p.analysis)) {
			p.outer[v] = true
			p.findOuter(v.Body)
		}
	}
}

// spread counts as varying all that has to be done item by item: inner loops, and what a loop whose trips
// may vary carries or accesses.
func (p *plan) spread() {
	var visit func(body []*ir.Value, all bool) bool
	visit = func(body []*ir.Value, ragged bool) (changed bool) {
		for _, v := range body {
			inner := v.Op == ir.OpLoop && !p.outer[v]
			follows := p.varying[v.Guard] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return p.varying[a] })
			if !p.varying[v] && (inner || follows || ragged && !v.Op.Speculatable()) {
				p.varying[v], changed = true, true
			}
			changed = visit(v.Body, ragged || p.varying[v]) || changed
		}
		return changed
	}
	for visit(p.kernel.Body, false) {
	}
}

// divide cuts the body of the kernel, or of an outer loop, into stretches.
func (p *plan) divide(body []*ir.Value, loop *ir.Value) {
	var open *stretch
	for i, v := range body {
		switch p.owner[v] = loop; {
		case traits.IsBarrier(v):
			open = nil
		case p.outer[v]:
			open = nil
			p.divide(v.Body, v)
		case !p.varying[v]:
		case v.Op == ir.OpResult && !p.outer[v.Args[0]]:
			s := p.stretchOf[v.Args[0]]
			p.stretchOf[v], s.values = s, append(s.values, v)
		case p.isCheap(v):
			p.cheap[v] = true
		case v.Op == ir.OpPhi, v.Op == ir.OpResult:
			p.kept[v] = p.array(v.Type)
		default:
			if open == nil {
				open = &stretch{}
			}
			open.values, open.end = append(open.values, v), v
			for inner := range ir.Walk(body[i : i+1]) {
				p.stretchOf[inner] = open
			}
		}
	}
}

// isCheap reports whether a varying value is an index, a condition on indices, or a load of what does not change.
func (p *plan) isCheap(v *ir.Value) bool {
	if v.Op == ir.OpPhi {
		return access.IsCounter(v) && !p.varying[p.owner[v]] && (!p.varying[v.Args[0]] || p.cheap[v.Args[0]])
	}
	plain := v.Op.IsLeaf() || v.Op.IsInteger() && (!v.Op.IsDivision() || ssa.SafeDivisor(v.Args[1]))
	if v.Op == ir.OpLoad {
		step, known := p.analysis.Step(p.analysis.Signed(v.Args[0]))
		plain = !p.written[v.Mem] && known && step == v.Type.Size() && p.owner[v] == nil
	}
	return plain && !slices.ContainsFunc(append(slices.Clip(v.Args), v.Guard), func(a *ir.Value) bool {
		return p.varying[a] && (!p.cheap[a] || a.Op == ir.OpLoad)
	})
}

// keep gives a value of a stretch an array, for those who need it later.
func (p *plan) keep(v *ir.Value) {
	if p.stretchOf[v] != nil && p.kept[v] == nil && v.Type != ir.Void {
		p.kept[v] = p.array(v.Type)
	}
}

func (p *plan) array(t ir.Type) *ir.Memory {
	return &ir.Memory{Name: "kept", Space: ir.Private, Size: stored(t).Size() * p.extent.GroupSize(), Align: cost.LineAlign}
}

// stored returns the type in which an array holds a t. A condition takes a word, as the lanes beside it do.
func stored(t ir.Type) ir.Type {
	switch {
	case t == ir.Bool:
		return ir.I32
	case t.Lanes() == 3:
		return t.Vector(4)
	}
	return t
}
