package forward

import (
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A store that nothing can see before a later one to the same bytes is merged into that one, which then
// happens where either would have, with the later value where it has one.

type merger struct {
	*memory
	logic   *ssa.Logic
	earlier map[*ir.Value]*ir.Value // the store that is merged into each
	gone    map[*ir.Value]bool
}

func mergeStores(k *ir.Kernel, mem *memory) *ir.Kernel {
	m := &merger{mem, ssa.NewLogic(), map[*ir.Value]*ir.Value{}, map[*ir.Value]bool{}}
	m.scan(k.Body)
	if len(m.gone) == 0 {
		return k
	}
	drafts := map[*ir.Value]ir.Value{}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		if old.Op != ir.OpStore {
			return r.Copy(old)
		}
		v := r.Draft(old)
		if first, ok := drafts[m.earlier[old]]; ok && !r.Never(r.And(first.Guard, r.Not(v.Guard))) {
			x := v.Args[1]
			v.Args[1], v.Guard = r.Select(v.Guard, x, r.Part(x.Type, first.Args[1], 0)), r.Or(first.Guard, v.Guard)
		}
		drafts[old] = v
		if m.gone[old] {
			return nil
		}
		return r.Emit(v)
	})
}

func (m *merger) scan(body []*ir.Value) {
	unseen := map[*ir.Memory][]*access.Access{}
	for i, top := range body {
		m.scan(top.Body)
		for v := range ir.Walk(body[i : i+1]) {
			if synchronizes(v) {
				for _, mem := range m.memories {
					unseen[mem] = slices.DeleteFunc(unseen[mem], func(x *access.Access) bool { return m.some(x, func(z *access.Access) bool { return !m.own(z) }) })
				}
			}
			y := m.accesses[v]
			if y == nil {
				continue
			}
			plain := v == top && v.Op == ir.OpStore && !v.Volatile && v.Accessed().Lanes() == 1
			stores := slices.DeleteFunc(unseen[v.Mem], func(x *access.Access) bool {
				return plain && m.overwrites(y, x) || m.some(x, func(z *access.Access) bool { return !access.Apart(z, y) })
			})
			if plain {
				stores = append(stores, y)
			}
			unseen[v.Mem] = stores[max(len(stores)-reach, 0):]
		}
	}
}

// some reports whether f holds for a store, or for one that has been merged into it, and so now happens there.
func (m *merger) some(x *access.Access, f func(*access.Access) bool) bool {
	for ; x != nil; x = m.accesses[m.earlier[x.Value]] {
		if f(x) {
			return true
		}
	}
	return false
}

// overwrites reports whether the store y takes the place of the earlier x, and notes it.
func (m *merger) overwrites(y, x *access.Access) bool {
	at, fixed := access.Distance(y, x)
	switch {
	case !fixed || at < 0 || at+x.Size > y.Size:
		return false
	case x.Size == y.Size && m.earlier[y.Value] == nil:
		m.earlier[y.Value] = x.Value
	case m.earlier[x.Value] != nil || !m.logic.Implies(m.logic.Of(x.Guard), m.logic.Of(y.Guard)):
		return false
	}
	m.gone[x.Value] = true
	return true
}
