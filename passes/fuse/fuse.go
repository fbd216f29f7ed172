// Package fuse partitions the DAG into groups, and makes one launch of each.
//
// Whether two groups merge is three questions: is it legal (legal.go), does it fit the device (budget.go)
// and does it pay (pays.go). Producers are merged with their consumers first, then independent siblings. A pair
// that stays apart gets a remark, and never keeps others from merging.
package fuse

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// A pair names two groups as they were when they had some number of members.
type pair struct {
	first, second *group
	size          int
}

type fuser struct {
	*pass.Context
	groups    []*group
	refused   map[pair]*remark.Reason
	failures  map[[2]string]int
	users     map[*ir.Buffer]int
	temporary map[*ir.Buffer]bool
	forms     map[formKey]*form
	holding   []*group // the last to be given footprints
	// reasons holds one copy of each refusal, which a loop of commands meets at every step.
	reasons map[remark.Reason]*remark.Reason
}

func newFuser(ctx *pass.Context) *fuser {
	return &fuser{
		Context: ctx, refused: map[pair]*remark.Reason{}, failures: map[[2]string]int{},
		users: map[*ir.Buffer]int{}, temporary: map[*ir.Buffer]bool{}, forms: map[formKey]*form{}, reasons: map[remark.Reason]*remark.Reason{},
	}
}

// Run fuses a graph whose edges are its true dependences.
func Run(g *ir.Graph, ctx *pass.Context) error {
	f := newFuser(ctx)
	f.start(g)
	for merged := true; merged; {
		merged = f.round(f.producers) || f.round(f.siblings)
	}
	f.explain(gating.Bodies(g))
	nodes := lo.SliceToMap(f.groups, func(g *group) (*group, *ir.Node) { return g, f.join(g) })
	g.Nodes = lo.Map(f.groups, func(g *group, _ int) *ir.Node {
		nodes[g].After = lo.Map(g.before.byRank(), func(h *group, _ int) *ir.Node { return nodes[h] })
		return nodes[g]
	})
	return nil
}

// start makes a group of each node.
func (f *fuser) start(graph *ir.Graph) {
	f.findTemporaries(pass.Nodes(graph))
	for _, n := range graph.Nodes {
		for _, a := range n.Args {
			f.users[a.Buffer]++
		}
	}
	groups, epoch, gates := map[*ir.Node]*group{}, 0, gating.Find(graph)
	for i, n := range graph.Nodes {
		if n.Kind == ir.FenceNode {
			epoch++
		}
		g := f.newGroup(n, i)
		g.epoch, g.gates = epoch, gates[n]
		for _, before := range n.After {
			link(groups[before], g)
		}
		groups[n], f.groups = g, append(f.groups, g)
	}
}

// round tries to merge each group with its candidates, and reports whether any merged.
func (f *fuser) round(candidates func(g *group, recent []*group) []*group) (merged bool) {
	var recent []*group
	for _, g := range f.groups {
		if g.mergedInto != nil || !g.fusable() {
			continue
		}
		for _, h := range candidates(g, recent) {
			if g, h := g.current(), h.current(); g != h && h.fusable() && f.merge(h, g) == nil {
				merged = true
			}
		}
		recent = append(slices.DeleteFunc(recent, func(h *group) bool { return h.current() == g.current() }), g.current())
		recent = recent[max(len(recent)-siblingWindow, 0):]
	}
	f.groups = slices.DeleteFunc(f.groups, func(g *group) bool { return g.mergedInto != nil })
	slices.SortFunc(f.groups, func(a, b *group) int { return cmp.Compare(a.rank, b.rank) })
	return merged
}

// siblingWindow is how many earlier groups each is tried with, which keeps the work linear.
const siblingWindow = 8

// producers gives the latest first, since an earlier one may lead to g through it.
func (*fuser) producers(g *group, _ []*group) []*group {
	list := g.before.byRank()
	slices.Reverse(list)
	return list[:min(len(list), 2*siblingWindow)]
}

func (f *fuser) siblings(g *group, recent []*group) []*group {
	list := slices.DeleteFunc(slices.Clone(recent), func(h *group) bool { return f.burdens(g, h) || f.burdens(h, g) })
	slices.Reverse(list)
	return list
}

// burdens reports whether a minor sibling would keep a producer from being computed again in its consumer: the
// consumer goes on to write what the sibling does, and so could not take that in too.
func (f *fuser) burdens(minor, producer *group) bool {
	if len(minor.members) > 1 || !minor.fusable() || !producer.layout.free() || !cost.Minor(minor.load.Bytes, producer.load.Bytes) {
		return false
	}
	return slices.ContainsFunc(lo.Subset(minor.after.few, 0, siblingWindow), func(consumer *group) bool {
		return producer.after.has(consumer) && consumer.fusable() && f.enclosed(producer, consumer) > 0 &&
			slices.ContainsFunc(consumer.members, func(m *member) bool { return f.bothWrite(minor.first(), m.node) })
	})
}

func (f *fuser) bothWrite(first, second *ir.Node) bool {
	return slices.ContainsFunc(f.Uses(first), func(u pass.Use) bool {
		return u.Writes && slices.ContainsFunc(f.Uses(second), func(v pass.Use) bool { return v.Writes && v.Buffer == u.Buffer })
	})
}

// merge merges two groups, or says why not.
func (f *fuser) merge(first, second *group) *remark.Reason {
	if first.rank > second.rank {
		first, second = second, first
	}
	key := pair{first, second, len(first.members) + len(second.members)}
	if no := f.refused[key]; no != nil {
		return no
	}
	large, small := first, second
	if len(small.members) > len(large.members) {
		large, small = small, large
	}
	// Two large groups that did not fit will not as they grow, and asking again costs as much as they are large.
	always := pair{first, second, 0}
	no := f.refused[always]
	if no == nil {
		no = f.compatible(large, small)
	}
	if no != nil {
		if len(small.members) > siblingWindow {
			f.note(always, no)
		}
		return f.note(key, no)
	}
	after, before, obstacle := between(first, second)
	if obstacle != nil {
		return cycle
	}
	if no := f.share(large, small, func(l layout) *remark.Reason { return f.pays(large, small, l) }); no != nil {
		return f.note(key, no)
	}
	f.absorb(large, small)
	f.Fusions--
	contract(large, small, after, before)
	*small = group{mergedInto: large}
	return nil
}

// cycle is not remembered, since it may pass; explain names what is in the way at the end.
var cycle = remark.Cycle.With()

// note remembers a refusal.
func (f *fuser) note(key pair, no *remark.Reason) *remark.Reason {
	if f.reasons[*no] == nil {
		f.reasons[*no] = no
	}
	f.refused[key] = f.reasons[*no]
	return no
}

func (f *fuser) absorb(large, small *group) {
	f.absorbNeeds(&large.needs, &small.needs)
	large.load.absorb(small.load)
	large.repeats = large.repeats && small.repeats
	large.members = append(large.members, small.members...)
	if small.hasMath {
		large.math, large.hasMath = small.math, true
	}
}

// compatible asks what needs no analysis.
func (f *fuser) compatible(large, small *group) *remark.Reason {
	switch {
	case large.epoch != small.epoch:
		return remark.Fence.With()
	case large.gates != small.gates:
		return remark.OutsideWait.With()
	case f.Fusions == 0:
		return remark.Limit.With()
	case large.hasMath && small.hasMath && large.math != small.math:
		return remark.MathOptions.With(large.math, small.math)
	}
	return cmp.Or(f.buildsQuickly(large, small), f.fits(&large.needs, &small.needs))
}

// After this many pairs of kernels of the same names have found no layout, most are tried with their first only.
const patience = 32

// copies reports whether a merge would make a new copy of code that the steps of a loop now share, for the sake of a
// smaller kernel whose range is its own, as a moving point source's is.
func copies(shared, single *group) bool {
	return shared.repeats && !single.repeats && single.needs.code < shared.needs.code && !slices.Contains(shared.geometries, single.geometries[0])
}

// laterCopies is about how often the code of a new fused kernel is copied and analysed on its way to the driver.
const laterCopies = 8

// share looks for a layout for both groups, and if there is one, gives it to the large one.
func (f *fuser) share(large, small *group, pays func(layout) *remark.Reason) (no *remark.Reason) {
	geometries := lo.Union(large.geometries, small.geometries)
	list, names := layouts(geometries, f.Target), [2]string{large.first().Kernel.Name, small.first().Kernel.Name}
	f.failures[names]++
	if !f.Always && f.failures[names] > patience && f.failures[names]%patience != 0 {
		list = list[:min(len(list), 1)]
	}
	start, copied := f.Budget.Used, copies(large, small) || copies(small, large)
	if copied && !f.Budget.MaySearch(names[0]) {
		return remark.BudgetOfLoop.With()
	}
	for _, l := range list {
		further := copied || l != list[0] && l != large.layout
		if further && !f.Budget.MaySearch(names[0]) {
			continue
		}
		loses := pays(l)
		if loses != nil && no != nil { // which is quicker to ask
			continue
		}
		p, whyNot := f.footprint(large, l)
		q, whyElse := f.footprint(small, l)
		if whyNot != nil || whyElse != nil { // a conflict inside one group is no reason to give for the pair
			continue
		}
		barrier, why := f.compare(p, q, l)
		if why == nil {
			why = f.fitsLayout(l, max(p.local, q.local), large.needs.private+small.needs.private)
		}
		why = cmp.Or(why, loses)
		no = cmp.Or(no, why)
		if why == nil {
			delete(f.failures, names)
			if further && f.Budget.Used > start {
				f.Budget.Count(laterCopies * (large.needs.code + small.needs.code))
				f.Budget.Searched(names[0], start)
			}
			if len(large.members) >= siblingWindow {
				f.Budget.Repay()
			}
			p.absorb(q)
			p.barriers = p.barriers || barrier
			large.unshare()
			large.geometries, large.layout, large.footprints = geometries, l, map[layout]judged{l: {footprint: p}}
			large.places = len(p.shapes)
			return nil
		}
	}
	f.Budget.Searched(names[0], start)
	return cmp.Or(no, remark.Ranges.With())
}

// explain remarks on each dependence between groups, and on each two groups in a row.
func (f *fuser) explain(bodies map[*ir.Node]gating.Set) {
	var previous *group
	for _, g := range f.groups {
		if !g.fusable() {
			continue
		}
		for _, h := range lo.Union(f.producers(g, nil), []*group{previous}) {
			if h == nil || !h.fusable() || bodies[h.first()] != bodies[g.first()] { // which nobody expects to fuse
				continue
			}
			no := f.refused[pair{h, g, len(h.members) + len(g.members)}]
			if no == nil {
				if _, _, obstacle := between(h, g); obstacle != nil {
					no = remark.Cycle.With(obstacle.first().Label)
				}
			}
			if last := slices.MaxFunc(h.members, byIndex).node; no != nil {
				first := slices.MinFunc(g.members, byIndex).node
				f.Remark(no, last, first)
			}
		}
		previous = g
	}
}

func byIndex(a, b *member) int { return cmp.Compare(a.index, b.index) }
