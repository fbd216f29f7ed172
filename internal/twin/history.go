package twin

import (
	"slices"
	"sort"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/nesting"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A usage is what one launch does with a span.
type usage struct {
	// inside holds its accesses to the span, and stores those of them that write.
	inside map[*ir.Value]bool
	stores []*access.Access
	loads  bool
	// pinned is set if it needs the span in the buffer itself: it takes an address, or an access reaches beyond the span.
	pinned bool
	// ordered is set if an access is atomic or volatile, and fills if every byte is certainly stored.
	ordered, fills bool
}

func usageOf(n *ir.Node, p span, ctx *pass.Context) *usage {
	if !pass.Specialized(n) {
		return &usage{pinned: true}
	}
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
		span   span
	}
	return pass.Once(ctx, question{n.Kernel, n.Range, p}, func() *usage {
		u := &usage{inside: map[*ir.Value]bool{}}
		u.pinned = n.Kernel.Any(func(v *ir.Value) bool { return v.Op == ir.OpAddr && abi.BufferOf(n, v.Mem) == p.buffer })
		for _, x := range ctx.Accesses(n) {
			// No solver is asked, whose budget could give a committed flip another answer than its plan had.
			switch {
			case abi.BufferOf(n, x.Mem) != p.buffer || !overlap(x.Hull(), p.bytes):
			case x.Hull().Within(p.bytes):
				u.inside[x.Value], u.loads, u.ordered = true, u.loads || x.Reads(), u.ordered || x.Ordered()
				if x.Writes() {
					u.stores = append(u.stores, x)
				}
			default:
				u.pinned = true
			}
		}
		u.fills = access.Fill(u.stores, p.bytes)
		return u
	})
}

// overwrites reports whether a launch certainly stores every byte of the span that another may.
func (u *usage) overwrites(other *usage) bool {
	return u.fills || !slices.ContainsFunc(other.stores, func(x *access.Access) bool {
		return !slices.ContainsFunc(u.stores, func(y *access.Access) bool {
			return y.Op == ir.OpStore && y.Offset.Known() && y.When.Known() && x.Shape() == y.Shape()
		})
	})
}

// starts reports whether a launch needs nothing of what the span held, so that it may as well store to either side.
func (u *usage) starts() bool { return u.fills && !u.loads }

// A use is a usage by the node at a place.
type use struct {
	*usage
	at int
}

// A stretch is uses of a span that follow each other, during which it may be away from its buffer.
type stretch []use

// A history is the nodes of a graph, with the places of those that are given each buffer.
type history struct {
	*pass.Context
	nodes     []*ir.Node
	eras      []pass.Era
	inBody    []bool              // of a loop or a branch
	shared    map[*ir.Buffer]bool // between eras
	users     map[*ir.Buffer][]int
	stretches map[span][]stretch
	guesses   map[guess]float64
}

func newHistory(g *ir.Graph, ctx *pass.Context) *history {
	within, _ := nesting.Find(g) // it serves only a guess
	inBody := lo.Map(g.Nodes, func(n *ir.Node, _ int) bool { return within[n] != nil })
	h := &history{ctx, g.Nodes, pass.Eras(g), inBody, pass.InSeveralEras(g), map[*ir.Buffer][]int{}, map[span][]stretch{}, map[guess]float64{}}
	for at, n := range g.Nodes {
		for _, a := range lo.UniqBy(n.Args, func(a ir.Arg) *ir.Buffer { return a.Buffer }) {
			h.users[a.Buffer] = append(h.users[a.Buffer], at)
		}
	}
	return h
}

// frozen has the history keep what the launches now do, though the pass goes on to change them. Equal ones share a copy.
func (h *history) frozen() *history {
	type launch struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	copies := map[launch]*ir.Node{}
	h.nodes = lo.Map(h.nodes, func(n *ir.Node, _ int) *ir.Node {
		key := launch{n.Kernel, n.Range}
		if !pass.Specialized(n) {
			return n
		} else if copies[key] == nil {
			copies[key] = &ir.Node{Kernel: n.Kernel, Range: n.Range, Args: slices.Clone(n.Args)}
		}
		return copies[key]
	})
	return h
}

// hulls returns the distinct intervals that accesses reach of a buffer.
func (h *history) hulls(b *ir.Buffer) (list []affine.Interval) {
	for _, at := range lo.UniqBy(h.users[b], func(at int) *ir.Kernel { return h.nodes[at].Kernel }) {
		if n := h.nodes[at]; pass.Specialized(n) {
			for _, x := range h.Accesses(n) {
				if abi.BufferOf(n, x.Mem) == b {
					list = append(list, x.Hull())
				}
			}
		}
	}
	return lo.Uniq(list)
}

func (h *history) stretchesOf(p span) []stretch {
	list, known := h.stretches[p]
	if known {
		return list
	}
	var open stretch
	for _, at := range h.users[p.buffer] {
		u := usageOf(h.nodes[at], p, h.Context)
		if !u.pinned && len(u.inside) == 0 {
			continue
		}
		if len(open) > 0 && (u.pinned || h.eras[at] != h.eras[open[0].at]) {
			list, open = append(list, open), nil
		}
		if !u.pinned {
			open = append(open, use{u, at})
		}
	}
	if len(open) > 0 {
		list = append(list, open)
	}
	h.stretches[p] = list
	return list
}

// A guess is about the flips of launches with one usage, in the stretch that starts at a place.
type guess struct {
	usage *usage
	start int
}

// copies guesses how many copies of a span fall to a flip that is made of the nodes at some places, if the
// launches like them flip too.
func (h *history) copies(p span, places []int, fills bool) float64 {
	all := h.stretchesOf(p)
	for _, at := range slices.Backward(places) {
		i := sort.Search(len(all), func(i int) bool { return all[i][len(all[i])-1].at >= at })
		if i == len(all) {
			continue
		}
		j, found := slices.BinarySearchFunc(all[i], at, func(u use, at int) int { return u.at - at })
		if !found || all[i][j].stores == nil {
			continue
		}
		key := guess{all[i][j].usage, all[i][0].at}
		if _, known := h.guesses[key]; !known {
			h.guesses[key] = all[i].copies(key.usage, fills)
		}
		return h.guesses[key]
	}
	return 1
}

func (s stretch) copies(writer *usage, fills bool) float64 {
	// Of an even number of launches that need no old contents, either all flip, or one is left to change sides for nothing.
	starters := lo.CountBy(s, func(u use) bool { return u.starts() })
	if fills && (s[0].starts() || writer.starts() && starters%2 == 0) {
		return 0
	}
	flips, copies, stale := 0.0, 0.0, true
	for _, u := range s {
		if u.usage != writer {
			stale = stale || !fills && !writer.overwrites(u.usage)
			continue
		}
		if stale {
			copies++
		}
		flips, stale = flips+1, !fills && !writer.overwrites(writer)
	}
	return copies / flips
}
