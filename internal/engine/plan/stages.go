package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/nesting"
	"github.com/fusec/fusec/ir"
)

// Host tasks and waits are gates: they may take any time. Steps that wait for the same set of gates form a stage, which
// goes to the driver at once, and only when all before it has. So a driver's queue never waits for the host:
//
//	a ─► task ─► c        stage 0: a      stage 1: b      stage 2: task, after 0      stage 3: c, d, after 1 and 2
//	b ─────────► d ◄─ c
//
// What a task waits for is a stage apart from the rest, and goes first, so that a download can run beside later kernels;
// unless those have several queues, since only the launches of one stage overlap.

// A Stage is a run of steps: the device's work that waits for the same gates, or one step that meets the outside, or else
// a loop or a branch with all that it holds.
type Stage struct {
	// Its steps are those from First up to End.
	First, End int
	// After numbers the stages that its steps have edges from.
	After []int
}

// Stages returns the stages, of which there is at least one.
func (p *Plan) Stages() []Stage {
	stages := []Stage{{}}
	for i := range p.Steps {
		s := &p.Steps[i]
		if s.Stage == len(stages) {
			stages = append(stages, Stage{First: i})
		}
		stage := &stages[s.Stage]
		stage.End = i + 1
		for _, j := range s.After {
			if from := p.Steps[j].Stage; from != s.Stage && !slices.Contains(stage.After, from) {
				stage.After = append(stage.After, from)
			}
		}
	}
	return stages
}

// arrange returns the nodes of a sorted graph in the order of their steps, and the stage of each, which comes after those that
// it waits for. All that a loop or a branch holds follows it at once, is in its stage, and is in the order that stages would give.
func arrange(g *ir.Graph, within nesting.Tree) ([]*ir.Node, map[*ir.Node]int) {
	type key struct {
		gates   gating.Set
		watcher int
		node    *ir.Node
	}
	gates, watchers := gating.Find(g), firstWatchers(g)
	overlapped := lo.Keyify(lo.FilterMap(g.Nodes, func(n *ir.Node, _ int) (gating.Set, bool) { return gates[n], n.Queue > 0 }))
	maps.DeleteFunc(watchers, func(n *ir.Node, _ int) bool { return lo.HasKey(overlapped, gates[n]) })
	keyOf := func(n *ir.Node, _ int) key {
		return key{gates[n], lo.ValueOr(watchers, n, len(g.Nodes)), lo.Ternary(n.Kind.External(), n, nil)}
	}
	rank := func(k key) int { return 2*k.gates.Count() + lo.Ternary(k.node != nil, 1, 0) }
	keys := lo.Uniq(lo.Map(g.Nodes, keyOf))
	if len(keys) < 2 {
		return g.Nodes, nil
	}
	slices.SortStableFunc(keys, func(a, b key) int { return cmp.Or(rank(a)-rank(b), a.watcher-b.watcher) })
	numbers := map[key]int{}
	for i, k := range keys {
		numbers[k] = i
	}
	paths := map[*ir.Node][]int{}
	for _, n := range g.Nodes {
		paths[n] = append(slices.Clip(paths[within.Opener(within[n])]), numbers[keyOf(n, 0)])
	}
	nodes, stages := slices.Clone(g.Nodes), map[*ir.Node]int{}
	slices.SortStableFunc(nodes, func(a, b *ir.Node) int { return slices.Compare(paths[a], paths[b]) })
	for i, n := range nodes[1:] {
		stages[n] = stages[nodes[i]] + lo.Ternary(paths[n][0] == paths[nodes[i]][0], 0, 1)
	}
	return nodes, stages
}

// firstWatchers returns the place of the first host task or signal that waits for each node, directly or not.
func firstWatchers(g *ir.Graph) map[*ir.Node]int {
	first := map[*ir.Node]int{}
	for i, n := range slices.Backward(g.Nodes) {
		if n.Kind == ir.HostNode || n.Kind == ir.SignalNode {
			first[n] = i
		}
		for _, m := range n.After {
			if watcher, watched := first[n]; watched {
				first[m] = min(lo.ValueOr(first, m, watcher), watcher)
			}
		}
	}
	return first
}
