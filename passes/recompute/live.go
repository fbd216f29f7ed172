package recompute

import (
	"slices"
	"unique"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/internal/twin"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A list is the nodes in an order in which they may run, with the places of those that use each buffer.
type list struct {
	*pass.Context
	nodes []*ir.Node
	gates map[*ir.Node]gating.Set
	// walls counts the nodes up to each place that nothing may be moved across.
	walls          []int
	users, writers map[*ir.Buffer][]int
	// escaped holds the buffers that some kernel may reach without being given them.
	escaped map[*ir.Buffer]bool
	// names holds the memory that stands for each past, and pasts the reverse.
	names map[past]*ir.Memory
	pasts map[*ir.Memory]past
	twins *twin.Set
}

func newList(g *ir.Graph, ctx *pass.Context) *list {
	l := &list{
		Context: ctx, nodes: g.Nodes, gates: gating.Find(g), users: map[*ir.Buffer][]int{}, writers: map[*ir.Buffer][]int{},
		names: map[past]*ir.Memory{}, pasts: map[*ir.Memory]past{}, escaped: escaped(g), twins: twin.New(g, ctx),
	}
	walls := 0
	for i, n := range g.Nodes {
		if n.Kind.Separates() || roams(n) {
			walls++
		}
		l.walls = append(l.walls, walls)
		l.note(i)
	}
	return l
}

// roams reports whether a node may follow a pointer that it finds in memory.
func roams(n *ir.Node) bool {
	return n.Alone && n.Kernel != nil && (n.Kernel.Opaque != "" || traits.MayAccessUnknownMemory(n.Kernel))
}

// escaped returns the buffers whose address a kernel may put in memory, if any node could follow that.
func escaped(g *ir.Graph) map[*ir.Buffer]bool {
	if !slices.ContainsFunc(g.Nodes, roams) {
		return nil
	}
	found := map[*ir.Buffer]bool{}
	for _, n := range g.Nodes {
		for i, a := range n.Args {
			address := func(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Mem == n.Kernel.Params[i].Mem }
			if n.Kernel != nil && (n.Alone || n.Kernel.Any(address)) {
				found[a.Buffer] = true
			}
		}
	}
	return found
}

// note lists the node at a place under its buffers.
func (l *list) note(at int) {
	for _, u := range l.Uses(l.nodes[at]) {
		l.users[u.Buffer] = with(l.users[u.Buffer], at)
		if u.Writes {
			l.writers[u.Buffer] = with(l.writers[u.Buffer], at)
		}
	}
}

func with(places []int, at int) []int {
	if i, found := slices.BinarySearch(places, at); !found {
		return slices.Insert(places, i, at)
	}
	return places
}

// between returns the places from first up to, and without, end.
func between(places []int, first, end int) []int {
	i, _ := slices.BinarySearch(places, first)
	j, _ := slices.BinarySearch(places, end)
	return places[i:max(i, j)]
}

// together reports whether nothing outside the device's work can tell two places apart.
func (l *list) together(first, second int) bool {
	return l.walls[first] == l.walls[second] && l.gates[l.nodes[first]] == l.gates[l.nodes[second]]
}

// meets reports whether a node may write, or else may read, a byte of a buffer that x touches.
func (l *list) meets(n *ir.Node, writes bool, b *ir.Buffer, x *access.Access) bool {
	if !pass.Specialized(n) {
		return slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Buffer == b })
	}
	p, m := producerOf(n, l.Context), l.original(x.Mem)
	if writes {
		return l.meetsAny(x, p.stores[m])
	}
	return l.meetsAny(x, p.loads[m])
}

func (l *list) meetsAny(x *access.Access, others []*access.Access) bool {
	return slices.ContainsFunc(others, func(y *access.Access) bool { return l.Prover.Meet(x, y) != access.None })
}

// lookAhead bounds the later users of a buffer that a store is compared with.
const lookAhead = 64

// dead reports whether nothing would read what a store of the producer at a place writes, in this run or the next.
func (t *trial) dead(store *access.Access, b *ir.Buffer, at int) bool {
	if store.Op != ir.OpStore || store.Volatile || b.Exposed || b.Internal && t.escaped[b] {
		return false
	}
	// decides reports whether the node at a place reads those bytes, or else overwrites them all.
	decides := func(place int) (dead, decided bool) {
		n := t.now(place)
		unneeded := slices.ContainsFunc(t.Streamed[n], func(m pass.Moved) bool { return m.Buffer == b && m.Dead })
		if !unneeded && t.meets(n, false, b, store) || t.readsAsOf(place, store) {
			return false, true
		}
		if !b.Internal && !t.together(at, place) { // the host may look in between
			return false, true
		}
		return true, place == at || unneeded || t.overwrites(n, store)
	}
	users := t.users[b]
	later := between(users, at+1, len(t.nodes))
	for _, place := range with(slices.Clone(later[:min(len(later), lookAhead)]), t.at) {
		if dead, decided := decides(place); decided && (len(later) <= lookAhead || place <= later[lookAhead-1]) {
			return dead
		}
	}
	if !b.Internal || len(later) > lookAhead || b.NoInit {
		return b.Internal && len(later) <= lookAhead
	}
	earlier := between(users, 0, at+1)
	for _, place := range earlier[:min(len(earlier), lookAhead)] {
		if dead, decided := decides(place); decided {
			return dead
		}
	}
	return false
}

// overwrites reports whether a node certainly writes every byte that a store does.
func (l *list) overwrites(n *ir.Node, store *access.Access) bool {
	type question struct {
		shape unique.Handle[string]
		bytes affine.Interval
	}
	return pass.Specialized(n) && slices.ContainsFunc(producerOf(n, l.Context).stores[store.Mem], func(y *access.Access) bool {
		if y.Op != ir.OpStore || !y.Offset.Known() || !y.When.Known() {
			return false
		}
		return y.Shape() == store.Shape() || pass.Once(l.Context, question{y.Shape(), store.Bytes}, func() bool { return y.Fills(store.Bytes) })
	})
}

// movable reports whether a node that is at one place may run at a later one.
func (t *trial) movable(n *ir.Node, from int) bool {
	for _, u := range t.Uses(n) {
		for _, place := range between(t.users[u.Buffer], from+1, t.at) {
			if pass.Conflict([]pass.Use{u}, t.Uses(t.now(place))) {
				return false
			}
		}
	}
	return true
}
