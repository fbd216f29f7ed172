package reorder

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// tasks returns the top level of a kernel with its dependences. The accesses to one memory keep their order, but
// for loads among themselves; and a barrier, or any effect that names no memory, keeps its place among them all.
func tasks(k *ir.Kernel) []*task {
	list, of := make([]*task, len(k.Body)), map[*ir.Value]*task{}
	order := &effects{stores: map[*ir.Memory]*task{}, loads: map[*ir.Memory][]*task{}}
	for i, top := range k.Body {
		t, data := &task{Value: top}, !top.Op.Pure()
		for v := range ir.Walk(k.Body[i : i+1]) {
			of[v] = t
			for _, a := range append([]*ir.Value{v.Guard}, v.Args...) {
				if before := of[a]; before != nil && before != t && !slices.Contains(t.needs, before) {
					t.needs, data = append(t.needs, before), data || before.words > 0 || !before.Op.Pure()
				}
			}
		}
		if data {
			t.words = (top.Type.Size() + 3) / 4
		}
		order.place(t)
		t.link()
		list[i] = t
	}
	return list
}

func (t *task) link() {
	t.waits = len(t.needs) + len(t.follows)
	for _, before := range t.needs {
		before.next, before.users = append(before.next, t), append(before.users, t)
		before.uses++
	}
	for _, before := range t.follows {
		before.next = append(before.next, t)
	}
}

// effects holds the latest tasks that a new one may have to follow.
type effects struct {
	// wall is the last task that nothing may pass, and since holds the accesses after it.
	wall  *task
	since []*task
	// stores has the last store to each memory, and loads those that came after it.
	stores map[*ir.Memory]*task
	loads  map[*ir.Memory][]*task
}

func (e *effects) place(t *task) {
	if t.Op.Pure() || t.Op == ir.OpResult {
		return
	}
	if e.wall != nil {
		t.follows = append(t.follows, e.wall)
	}
	if t.Op != ir.OpLoad && t.Op != ir.OpStore || t.Volatile || t.Mem == nil {
		t.follows, e.wall, e.since = append(t.follows, e.since...), t, nil
		return
	}
	e.since = append(e.since, t)
	if last := e.stores[t.Mem]; last != nil {
		t.follows = append(t.follows, last)
	}
	if t.Op == ir.OpLoad {
		e.loads[t.Mem] = append(e.loads[t.Mem], t)
		return
	}
	t.follows = append(t.follows, e.loads[t.Mem]...)
	e.stores[t.Mem], e.loads[t.Mem] = t, nil
}
