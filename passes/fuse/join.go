package fuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// join returns the node that does the work of a group: its members' bodies one after another, with a
// barrier before each that meets an earlier one within a work-group. Equal groups get one kernel.
func (f *fuser) join(g *group) *ir.Node {
	if len(g.members) == 1 {
		return g.first()
	}
	return f.joinAll(g)
}

// joinAll is join for a group that may be one member in a layout that is not its own.
func (f *fuser) joinAll(g *group) *ir.Node {
	slices.SortFunc(g.members, byIndex)
	n := &ir.Node{Kernel: &ir.Kernel{Math: g.math, Attributes: g.needs.subGroups.Attributes}, Range: g.layout.extent}
	type question struct {
		layout  layout
		members string
	}
	var key []byte
	var signature abi.Signature
	renamed := make([]map[*ir.Memory]*ir.Memory, len(g.members))
	for i, m := range g.members {
		renamed[i] = map[*ir.Memory]*ir.Memory{}
		for j, p := range m.node.Kernel.Params {
			renamed[i][p.Mem] = signature.Adopt(&f.Spares, p.Mem, m.node.Args[j])
		}
		n.Commands, key = append(n.Commands, m.node.Commands...), fmt.Appendf(key, "%p %t %v", f.place(m, g.layout), m.isKernel(), m.recorded)
	}
	n.Kernel.Params, n.Args = signature.Params, signature.Args
	named := slices.IndexFunc(g.members, func(m *member) bool { return len(m.node.Commands) > 0 }) // a copy to a twin is no command
	n.Label = pass.Label(g.members[max(named, 0)].node.Label, len(n.Commands))
	n.Kernel = pass.Once(f.Context, question{g.layout, string(key)}, func() *ir.Kernel { return f.joinBodies(g, n.Kernel, renamed) })
	return n
}

func (f *fuser) joinBodies(g *group, k *ir.Kernel, renamed []map[*ir.Memory]*ir.Memory) *ir.Kernel {
	b, sinceBarrier := ssa.New(), newFootprint()
	for i, m := range g.members {
		if g.footprints[g.layout].footprint.barriers {
			p := f.footprintOf(m, g.layout)
			// Merging proved that a barrier is enough, so one does for whatever cannot be proved again.
			if needed, no := f.compare(sinceBarrier, p, g.layout); needed || no != nil {
				b.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceGlobal})
				sinceBarrier = newFootprint()
			}
			sinceBarrier.absorb(p)
		}
		appendBody(b, f.place(m, g.layout), i, renamed[i])
		k.Std = max(k.Std, m.node.Kernel.Std)
	}
	names := lo.Uniq(lo.Map(g.members, func(m *member, _ int) string { return m.node.Kernel.Name }))
	k.Name, k.Body = strings.Join(names[:min(len(names), 4)], "_"), b.Finish()
	return fuseLoops(simplify.Kernel(k, g.layout.extent), g.layout.extent, f.Context)
}

// appendBody adds the body of the i-th member, with variables and barriers of its own.
func appendBody(b *ssa.Builder, k *ir.Kernel, i int, own map[*ir.Memory]*ir.Memory) {
	r := ssa.NewRewriter(b)
	r.Visit = func(old *ir.Value) *ir.Value {
		m := old.Mem
		if m != nil && own[m] == nil && (m.Space == ir.Local || m.Space == ir.Private) {
			own[m] = new(*m)
		}
		switch {
		case traits.IsBarrier(old) && old.Name != "":
			v := r.Draft(old)
			v.Name = fmt.Sprintf("%d.%s", i, v.Name)
			return r.Emit(v)
		case own[m] != nil && own[m] != m:
			return r.Move(old, own[m], r.Index(0))
		}
		return r.Copy(old)
	}
	r.Body(k.Body)
}

// Pair returns a node that does the work of two specialized nodes, the first first, or nil if no launch can.
// The caller sees to their parameters and their floating-point options.
func Pair(first, second *ir.Node, ctx *pass.Context) *ir.Node {
	// Beside a reduction, a kernel that is not folded into its very loop would fetch again what both read.
	var folded []*ir.Node
	if host := newFuser(ctx).newGroup(second, 1).geometries[0]; host.walk > 1 && host.cooperative() {
		for _, way := range host.folds() {
			folded = append(folded, pairIn(first, second, ctx, func(l layout) bool { return l.fold == way }))
		}
	}
	folded = lo.Compact(folded)
	if len(folded) == 0 {
		return pairIn(first, second, ctx, func(layout) bool { return true })
	}
	// Where both walk alike, their loops have become one, and so have their loads.
	return lo.MinBy(folded, func(a, b *ir.Node) bool { return ssa.Size(a.Kernel.Body) < ssa.Size(b.Kernel.Body) })
}

// pairIn is Pair in one of the layouts that are wanted.
func pairIn(first, second *ir.Node, ctx *pass.Context, wanted func(layout) bool) *ir.Node {
	f := newFuser(ctx)
	g, h := f.newGroup(first, 0), f.newGroup(second, 1)
	refuses := func(l layout) *remark.Reason { return lo.Ternary(wanted(l), nil, remark.Slower.With()) }
	if !g.needs.subGroups.Suits(h.needs.subGroups) || f.share(g, h, refuses) != nil {
		return nil
	}
	f.absorb(g, h)
	return f.join(g)
}
