package barrier

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// ShareLocal lets local arrays whose lifetimes a barrier separates share memory. If a kernel then still
// needs more than the device has, it adds barriers between lifetimes.
func ShareLocal(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		if pass.Tentative(n) || traits.OwnBytes(n.Kernel, ir.Local) == 0 {
			return false
		}
		shared := share(n.Kernel, false)
		if traits.OwnBytes(shared, ir.Local) > ctx.Target.LocalBytes {
			shared = share(n.Kernel, true)
		}
		n.Kernel = shared
		return false
	})
	return nil
}

// A tenant is a local array. It lives from one value of the kernel's body to another, counted at the top level.
type tenant struct {
	mem         *ir.Memory
	first, last int
	offset      int64
}

func tenants(k *ir.Kernel) (list []*tenant) {
	byMemory := map[*ir.Memory]*tenant{}
	for i := range k.Body {
		for v := range ir.Walk(k.Body[i : i+1]) {
			if v.Mem == nil || v.Mem.Space != ir.Local {
				continue
			}
			if byMemory[v.Mem] == nil {
				byMemory[v.Mem] = &tenant{mem: v.Mem, first: i}
				list = append(list, byMemory[v.Mem])
			}
			byMemory[v.Mem].last = i
		}
	}
	return list
}

func share(k *ir.Kernel, addBarriers bool) *ir.Kernel {
	all := tenants(k)
	arena, at := &ir.Memory{Name: "shared", Space: ir.Local, Align: cost.WideAlign}, map[*ir.Memory]int64{}
	added := map[*ir.Value]bool{} // the values before which a barrier goes
	separated := func(a, b *tenant) bool {
		return a.last < b.first && slices.ContainsFunc(k.Body[a.last+1:b.first+1], func(v *ir.Value) bool {
			return added[v] || traits.IsBarrier(v) && v.Guard == nil && v.Int&ir.FenceLocal != 0
		})
	}
	for i, t := range all {
		if addBarriers && slices.ContainsFunc(all[:i], func(u *tenant) bool { return u.last < t.first && !separated(u, t) }) {
			added[k.Body[t.first]] = true
		}
		others := slices.DeleteFunc(slices.Clone(all[:i]), func(u *tenant) bool { return separated(u, t) })
		slices.SortFunc(others, func(a, b *tenant) int { return cmp.Compare(a.offset, b.offset) })
		for _, u := range others {
			if u.offset < t.offset+t.mem.Size {
				t.offset = max(t.offset, omega.RoundUp(u.offset+u.mem.Size, max(t.mem.Align, 16)))
			}
		}
		at[t.mem], arena.Size, arena.Align = t.offset, max(arena.Size, t.offset+t.mem.Size), max(arena.Align, t.mem.Align)
	}
	if omega.RoundUp(arena.Size, arena.Align) >= traits.OwnBytes(k, ir.Local) {
		return k
	}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		if added[old] {
			r.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceLocal})
		}
		if offset, ok := at[old.Mem]; ok {
			return r.Move(old, arena, r.Index(offset))
		}
		return r.Copy(old)
	})
}
