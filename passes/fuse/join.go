package fuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes/simplify"
)

// join returns the node that does the work of a group: its members' bodies one after another, with a
// barrier before each that meets an earlier one within a work-group.
func (f *fuser) join(g *group) *ir.Node {
	if len(g.members) == 1 {
		return g.first()
	}
	slices.SortFunc(g.members, byIndex)
	b, k := ssa.New(), &ir.Kernel{Math: g.math}
	n := &ir.Node{Kernel: k, Range: g.layout.extent}
	passed, sinceBarrier := map[*ir.Memory]bool{}, newFootprint()
	for i, m := range g.members {
		if g.footprints[g.layout].footprint.barriers {
			p := f.footprintOf(m, g.layout)
			if needed, _ := f.compare(sinceBarrier, p, g.layout); needed {
				b.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceGlobal})
				sinceBarrier = newFootprint()
			}
			sinceBarrier.absorb(p)
		}
		appendBody(b, f.place(m, g.layout), i)
		for j, p := range m.node.Kernel.Params {
			if !passed[p.Mem] {
				passed[p.Mem], k.Params, n.Args = true, append(k.Params, p), append(n.Args, m.node.Args[j])
			}
		}
		k.Std, n.Commands = max(k.Std, m.node.Kernel.Std), append(n.Commands, m.node.Commands...)
	}
	names := lo.Uniq(lo.Map(g.members, func(m *member, _ int) string { return m.node.Kernel.Name }))
	k.Name, k.Body = strings.Join(names[:min(len(names), 4)], "_"), b.Finish()
	n.Kernel, n.Label = simplify.Kernel(k, n.Range), fmt.Sprintf("%s and %d more", g.first().Label, len(g.members)-1)
	return n
}

// appendBody adds the body of the i-th member, with variables and barriers of its own.
func appendBody(b *ssa.Builder, k *ir.Kernel, i int) {
	own, r := map[*ir.Memory]*ir.Memory{}, ssa.NewRewriter(b)
	r.Visit = func(old *ir.Value) *ir.Value {
		switch m := old.Mem; {
		case pass.IsBarrier(old) && old.Name != "":
			v := r.Draft(old)
			v.Name = fmt.Sprintf("%d.%s", i, v.Name)
			return r.Emit(v)
		case m != nil && (m.Space == ir.Local || m.Space == ir.Private):
			if own[m] == nil {
				own[m] = new(*m)
			}
			return r.Move(old, own[m], r.Index(0))
		}
		return r.Copy(old)
	}
	r.Body(k.Body)
}
