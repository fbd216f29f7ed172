// Package small saves the launches that have little to do, and that no layout lets share one with their neighbours.
//
// The second stage of a sum, and the scalar kernels after it, are done again by each work-group of the launch that
// needs them (redo.go, prologue.go). A run of small launches becomes one work-group (solo.go, roll.go). Either way
// each sum adds its terms as it did, and what passes between the parts is kept in local memory (shadow.go).
package small

import (
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/internal/twin"
	"github.com/fusec/fusec/ir"
)

// A stage is a launch that one work-group can do. It waits in the list for the first launch that conflicts with
// it, its consumer, and becomes the prologue of that one:
//
//	sums = partial(p, q)                  sums = partial(p, q)
//	α = norm / total(sums)         ⇒      each work-group: α = norm / total(sums)
//	r -= α q; sums = partial(r, r)            r -= α q; sums' = partial(r, r)
//
// The consumer's first work-group stores α. Since one work-group may end before another has read sums, the new
// ones go to a twin.

const (
	// stageCode bounds the operations of a stage, and stageItems its work-items.
	stageCode, stageItems = 2000, 1024
	// maxWaiting bounds the stages that wait for a consumer.
	maxWaiting = 8
)

type redoer struct {
	*pass.Context
	nodes []*ir.Node
	twins *twin.Set
}

// Redo makes stages the prologues of their consumers.
func Redo(g *ir.Graph, ctx *pass.Context) error {
	r, eras := &redoer{ctx, g.Nodes, twin.New(g, ctx)}, pass.Eras(g)
	var waiting []int
	changed := false
	for at, n := range g.Nodes {
		if n.Kind == ir.EmptyNode {
			continue
		}
		waiting = slices.DeleteFunc(waiting, func(place int) bool { return eras[place] != eras[at] })
		if pass.Specialized(n) && len(n.Commands) > 0 && ctx.ChoiceOf(n).Depth >= 0 && isStage(n, ctx) { // a copy to a twin, redone, would need a twin
			waiting = append(waiting[max(len(waiting)+1-maxWaiting, 0):], at)
			continue
		}
		var due []int
		due, waiting = r.due(waiting, at)
		if len(due) > 0 && pass.Specialized(n) && r.redo(due, at) {
			changed = true
		}
	}
	if !changed {
		return nil
	}
	r.twins.Assign()
	ctx.RetractJoined(g)
	ctx.InvalidateEdges()
	return nil
}

// isStage reports whether a specialized node is small, and gives the same results however often it is done.
func isStage(n *ir.Node, ctx *pass.Context) bool {
	type question struct{ kernel *ir.Kernel }
	items, k := n.Range.Items(), n.Kernel
	return items <= stageItems && (!traits.Cooperative(k) || items == n.Range.GroupSize()) && pass.Once(ctx, question{k}, func() bool {
		// Atomic operations happen in another order in each work-group.
		return cost.Code(k.Body) <= stageCode && len(pinned(k)) == 0 && !k.Any(func(v *ir.Value) bool { return v.Op == ir.OpAtomic })
	})
}

// due splits the waiting stages into those that are tied to the node at a place, directly or through each other, and the rest.
func (r *redoer) due(waiting []int, at int) (due, rest []int) {
	rest = waiting
	for work := []int{at}; len(work) > 0; work = work[1:] {
		rest = slices.DeleteFunc(rest, func(place int) bool {
			tied := pass.Conflict(r.Uses(r.nodes[place]), r.Uses(r.nodes[work[0]]))
			if tied {
				due, work = append(due, place), append(work, place)
			}
			return tied
		})
	}
	slices.Sort(due)
	return due, rest
}

// redo makes some stages the prologue of the consumer at a place, if that can be done and pays.
func (r *redoer) redo(places []int, at int) bool {
	consumer, stages := r.nodes[at], make([]*ir.Node, len(places))
	name, start := consumer.Kernel.Name, r.Budget.Used
	if r.Fusions >= 0 && r.Fusions < len(places) || !r.Budget.MaySearch(name) {
		return false
	}
	defer r.Budget.Searched(name, start)
	size, apart := consumer.Range.GroupSize(), r.Estimate(consumer)
	if !traits.Cooperative(consumer.Kernel) {
		size = cost.SoloGroup(min(consumer.Range.Items(), cost.UsualGroup), r.Target)
	}
	for i, place := range places {
		stages[i] = r.nodes[place]
		apart += r.Estimate(stages[i])
		if traits.Cooperative(stages[i].Kernel) {
			size = max(size, stages[i].Range.GroupSize())
		}
	}
	if r.Sizes != nil {
		apart *= 1 + cost.RangeAllowance
	}
	first, host := r.OneGroup(stages, size), consumer
	if first == nil {
		return false
	}
	// What relies on which work-items run side by side must have them in a line, as it had.
	if own := consumer.Range; !traits.Cooperative(consumer.Kernel) || own.GroupSize() != size || own.Local[0] != size && first.Kernel.Any(traits.Rigid) {
		host = r.Regrouped(consumer, size, cost.ResidentGroups(size, r.Target))
	}
	if host == nil {
		return false
	}
	joined, olds := withPrologue(first, host, r.Context)
	if joined == nil {
		return false
	}
	plan, why := r.twins.Plan(joined, olds, append(slices.Clip(places), at))
	if why != nil {
		r.Remark(why, stages[0], consumer)
		return false
	}
	time := r.Estimate(r.twins.Likeness(plan)) + cost.Redone(workOf(first, r.Context), joined.Range, r.Target) + plan.Time
	if moderate := time < cost.Slowest*apart && plan.Saves(len(places)); time >= apart && (!r.Always || !moderate) {
		r.Remark(remark.RecomputeCost.With().Given(remark.ModerateLoss, moderate), stages[0], consumer)
		return false
	}
	r.twins.Commit(consumer, plan)
	absorb(consumer, stages, r.Context)
	return true
}

// absorb notes that a node now does the work of some earlier ones, which become empty.
func absorb(n *ir.Node, earlier []*ir.Node, ctx *pass.Context) {
	label, commands := earlier[0].Label, slices.Clone(n.Commands)
	n.After = slices.Concat(n.After, earlier)
	for _, m := range earlier {
		commands = append(commands, m.Commands...)
		*m = ir.Node{Kind: ir.EmptyNode, After: m.After, Label: m.Label}
	}
	slices.Sort(commands)
	n.Label, n.Commands = pass.Label(label, len(commands)), commands
	pass.Commit(n)
	ctx.Fusions -= len(earlier)
}

func workOf(n *ir.Node, ctx *pass.Context) cost.Work {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{n.Kernel, n.Range}, func() cost.Work {
		return cost.Of(n.Kernel, n.Range, ctx.Analyze(n.Kernel, n.Range), ctx.Target)
	})
}
