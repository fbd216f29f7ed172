package internalize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// The last step of a solver's loop prepares one that never comes. If the next run makes those internal buffers anew, the
// stores can go, and with them the loads that they needed, which may leave an earlier launch's stores unread too.

// LastStores drops the stores to internal buffers that neither this run nor the next reads.
func LastStores(g *ir.Graph, ctx *pass.Context) error {
	users, unordered := internalUsers(g), pass.OutOfTurn(g)
	// needed says of each buffer that has come up whether what it holds at this place may yet be read.
	needed := map[*ir.Buffer]bool{}
	unread := func(b *ir.Buffer) bool {
		if !lo.HasKey(needed, b) {
			mayGo := b.Internal && !b.Exposed && !unordered[b] && (ctx.Always || cost.DeadStorePays(b.Size, ctx.Target))
			needed[b] = !mayGo || !startsAfresh(b, users[b], partsOf(b, users[b], ctx), ctx)
		}
		return !needed[b]
	}
	for _, n := range slices.Backward(g.Nodes) {
		if n.Kind == ir.EmptyNode || n.Kind == ir.FenceNode {
			continue
		}
		if !pass.Specialized(n) { // it may be the end of a loop
			break
		}
		dead := lo.Filter(storedLast(n.Kernel), func(m *ir.Memory, _ int) bool { return unread(abi.BufferOf(n, m)) })
		if len(dead) > 0 {
			n.Kernel = ssa.Without(n.Kernel, func(v *ir.Value) bool { return v.Op == ir.OpStore && slices.Contains(dead, v.Mem) })
			abi.DropUnused(n)
			pass.Commit(n)
		}
		for _, u := range ctx.Uses(n) {
			if !u.Writes {
				needed[u.Buffer] = true
			}
		}
	}
	dropIdle(pass.Nodes(g))
	return nil
}

// storedLast returns the buffers that a kernel stores to, and cannot load from afterwards.
func storedLast(k *ir.Kernel) (stored []*ir.Memory) {
	var loadedLater []*ir.Memory
	for i, top := range k.Body {
		for v := range ir.Walk(k.Body[i : i+1]) {
			switch {
			case !v.Op.IsAccess() || v.Space() != ir.Global:
			case v.Op == ir.OpStore:
				stored = append(stored, v.Mem)
			case v != top || slices.Contains(stored, v.Mem): // in a loop, it comes after the stores of the last trip
				loadedLater = append(loadedLater, v.Mem)
			}
		}
	}
	return lo.Without(lo.Uniq(stored), loadedLater...)
}
