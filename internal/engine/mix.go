package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/pass"
)

// A candidate changes a setting for the whole graph, but its run times each launch. So the runs of one axis tell the best
// value for every group at once, where a group is the commands that no candidate's launches separate from each other:
//
//	rows 2:  {0, 1} 30 µs   {2} 10 µs   {3} 50 µs
//	rows 8:  {0, 1} 45 µs   {2, 3} 40 µs
//
// The groups are {0, 1}, which takes rows 2, and {2, 3}, which takes rows 8. Launches of one kernel over one range are one
// group too, so that the trips of a loop still share their programs.

// A trial is a candidate with the times of its launches.
type trial struct {
	candidate
	launches []timedLaunch
}

type timedLaunch struct {
	commands []int
	code     launchCode
	took     time.Duration
}

// A launchCode is equal for the launches of a plan that run one kernel over one range. It is zero for a copy or a fill.
type launchCode struct {
	program int
	kernel  string
	extent  plan.Range
}

// timedLaunches pairs a plan's launches with their times. A copy that the passes have added counts with its neighbour.
func timedLaunches(p *plan.Plan, took []time.Duration) (launches []timedLaunch) {
	var added time.Duration
	for i, s := range lo.Filter(p.Steps, func(s plan.Step, _ int) bool { return s.Kind.Launches() }) {
		if len(s.Commands) == 0 {
			added += took[i]
			continue
		}
		l := timedLaunch{commands: s.Commands, took: took[i] + added}
		if s.Kind == plan.Kernel {
			l.code = launchCode{s.Program, s.Kernel, s.Range}
		}
		launches, added = append(launches, l), 0
	}
	if len(launches) > 0 {
		launches[len(launches)-1].took += added
	}
	return launches
}

// mix returns the first trial's candidate, with each group's choice from the trial in which that group was fastest.
func mix(trials []trial) candidate {
	groups := groupsOf(trials)
	groupOf := map[int]int{}
	for i, commands := range groups {
		for _, command := range commands {
			groupOf[command] = i
		}
	}
	chosen, least := make([]pass.Choices, len(groups)), make([]float64, len(groups))
	for number, t := range trials {
		choices, took := pass.NewChoices(t.Choice, t.Groups), make([]float64, len(groups))
		for _, l := range t.launches {
			took[groupOf[l.commands[0]]] += float64(l.took)
		}
		for i := range groups {
			if number == 0 || took[i] < tuneMargin*least[i] {
				chosen[i], least[i] = choices, took[i]
			}
		}
	}
	mixed, commands := candidate{Mode: trials[0].Mode, Choice: trials[0].Choice}, slices.Concat(groups...)
	choiceOf := func(command int) pass.Choice { return chosen[groupOf[command]].Of(command) }
	for _, alike := range lo.PartitionBy(commands, choiceOf) {
		if choice := choiceOf(alike[0]); choice != mixed.Choice {
			mixed.Groups = append(mixed.Groups, pass.Group{Commands: alike, Choice: choice})
		}
	}
	return mixed
}

// groupsOf returns the commands of each group, in order.
func groupsOf(trials []trial) [][]int {
	links := simple.NewUndirectedGraph()
	for _, t := range trials {
		first := map[launchCode]int{}
		for _, l := range t.launches {
			head, repeated := first[l.code]
			if !repeated || l.code == (launchCode{}) {
				head, first[l.code] = l.commands[0], l.commands[0]
			}
			for _, command := range l.commands {
				if command != head {
					links.SetEdge(simple.Edge{F: simple.Node(head), T: simple.Node(command)})
				} else if links.Node(int64(head)) == nil {
					links.AddNode(simple.Node(head))
				}
			}
		}
	}
	groups := lo.Map(topo.ConnectedComponents(links), func(nodes []graph.Node, _ int) []int {
		return slices.Sorted(slices.Values(lo.Map(nodes, func(n graph.Node, _ int) int { return int(n.ID()) })))
	})
	slices.SortFunc(groups, func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
	return groups
}
