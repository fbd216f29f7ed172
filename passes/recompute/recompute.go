// Package recompute fuses a consumer with a producer whose results it takes from other work-items, as a stencil,
// a broadcast or a transpose does: where it loaded a value, it computes that value again.
//
// That needs the store's index to be inverted (invert.go), and the producer's inputs to be as they were
// (rename.go). The producer's stores then go if nothing needs them (live.go); those that stay share the
// consumer's launch, so each happens once. A consumer takes its producers one by one, the latest first
// (trial.go), and keeps as many as the cost model likes best. Where that fails, the consumer may move into the
// producer instead (epilogue.go). Within one kernel, the same frees a stencil of its local memory (untile.go).
package recompute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

const (
	// maxDepth bounds the producers that one consumer is tried with.
	maxDepth = 16
	// In a loop whose steps each have a kernel of their own, each trial is new work. After this many in a row
	// have come to nothing for kernels of one name, few more are made.
	patience = 8
	// costlyTries is how often one consumer may meet new producers, once the budget for search is spent.
	costlyTries = 1
)

// Run takes producers into their consumers, from the last launch back.
func Run(g *ir.Graph, ctx *pass.Context) error {
	l, into := newList(g, ctx), map[*ir.Node][]*ir.Node{}
	tried, failures := map[*ir.Kernel]bool{}, map[string]int{}
	succeeded, costly := map[*ir.Kernel]bool{}, map[*ir.Kernel]int{}
	for at, n := range slices.Backward(g.Nodes) {
		if !pass.Specialized(n) || ctx.ChoiceOf(n).Depth < 0 {
			continue
		}
		name := n.Kernel.Name
		if !tried[n.Kernel] {
			failures[name]++
			if failures[name] > patience && failures[name]%(4*patience) != 0 {
				continue
			}
			tried[n.Kernel] = true
		}
		// A consumer that took in its producers before is likely to find all its answers known, as in a loop.
		known := succeeded[n.Kernel] && costly[n.Kernel] <= costlyTries
		if !known && !ctx.Budget.MaySearch(name) {
			continue
		}
		start, charged := ctx.Budget.Used, ctx.Budget.Used
		mayGoOn := func() bool {
			ctx.Budget.Searched(name, charged)
			charged = ctx.Budget.Used
			return known || ctx.Budget.MaySearch(name)
		}
		t, node := l.best(at, mayGoOn)
		for t == nil && l.duplicate(at, mayGoOn, into) {
			failures[name] = 0
			t, node = l.best(at, mayGoOn)
		}
		ctx.Budget.Searched(name, charged)
		if ctx.Budget.Used > start {
			costly[n.Kernel]++
		}
		succeeded[n.Kernel] = t != nil
		if t == nil {
			continue
		}
		t.commit(node, into)
		failures[name] = 0
	}
	l.finish(g, into)
	return nil
}

// finish brings the graph up to date, given where each producer went.
func (l *list) finish(g *ir.Graph, into map[*ir.Node][]*ir.Node) {
	if len(into) == 0 {
		return
	}
	for _, n := range g.Nodes {
		for _, before := range n.After {
			if n.Kind.External() { // it may tell the outside that the inputs are free
				n.After = append(n.After, into[before]...)
			}
		}
	}
	l.twins.Assign()
	l.RetractJoined(g)
	l.InvalidateEdges()
}

// best returns the best trial for the consumer at a place, and the node that it would launch.
// It asks mayGoOn before each producer.
func (l *list) best(at int, mayGoOn func() bool) (chosen *trial, made launch) {
	consumer := l.nodes[at]
	defer l.Choose(l.ChoiceOf(consumer))()
	t := l.newTrial(at)
	why := map[int]*remark.Reason{}
	var apart, saved float64
	for place, tries := t.next(at), 0; place >= 0 && l.together(place, at) && tries < maxDepth; place, tries = t.next(place), tries+1 {
		if len(t.taken) == l.Fusions || len(t.taken) == cmp.Or(l.Choice.Depth, maxDepth) || !mayGoOn() {
			break
		}
		u, no := t.take(place)
		if u == nil {
			if no != nil {
				why[place] = no
			}
			continue
		}
		if len(t.taken) == 0 {
			apart = l.Estimate(consumer)
		}
		t, apart = u, apart+l.Estimate(l.nodes[place])
		var n launch
		n, why[place] = t.launch()
		if why[place] != nil {
			continue
		}
		why[place] = l.fits(n.node)
		if why[place] != nil {
			break
		}
		time := l.time(n)
		moderate := time < cost.Slowest*apart && n.flips.Saves(len(t.taken))
		if gain := apart - time*cost.RecomputeMargin; gain > saved || (l.Always || l.Choice.Depth > 0) && moderate {
			chosen, made, saved = t, n, gain
			continue
		}
		why[place] = remark.RecomputeCost.With().Given(remark.ModerateLoss, moderate)
		if time > 2*apart {
			break
		}
	}
	said := false
	for _, place := range slices.Backward(slices.Sorted(maps.Keys(why))) {
		no, from := why[place], l.nodes[place]
		if no != nil && (chosen == nil || chosen.taken[place] == nil) && (!said || chosen == nil && slices.Contains(consumer.After, from)) {
			l.Remark(no, from, consumer)
			said = true
		}
	}
	return chosen, made
}

func (l *list) fits(n *ir.Node) *remark.Reason {
	type question struct{ kernel *ir.Kernel }
	target, tables := l.Target, pass.Once(l.Context, question{n.Kernel}, func() int64 { return traits.TableBytes(n.Kernel) })
	if abi.ParamBytes(n) > target.ParamBytes {
		return remark.RecomputeParameters.With()
	}
	if tables > target.ConstantBytes {
		return remark.RecomputeConstants.With()
	}
	return nil
}

// commit puts a trial's node into the list, and notes for each producer where it went.
func (t *trial) commit(made launch, into map[*ir.Node][]*ir.Node) {
	n := t.nodes[t.at]
	label, commands := n.Label, slices.Clone(n.Commands)
	for _, place := range slices.Backward(slices.Sorted(maps.Keys(t.taken))) {
		from := t.nodes[place]
		label, commands, into[from] = from.Label, append(commands, from.Commands...), append(into[from], n)
		*from = ir.Node{Kind: ir.EmptyNode, After: from.After, Label: from.Label}
	}
	slices.Sort(commands)
	if made.flips != nil {
		t.twins.Commit(n, made.flips)
	} else {
		n.Kernel, n.Range, n.Args = made.node.Kernel, made.node.Range, made.node.Args
	}
	pass.Commit(n)
	n.Label, n.Commands = pass.Label(label, len(commands)), commands
	t.Fusions -= len(t.taken)
	t.note(t.at)
}
