package passes

import (
	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/passes/coarsen"
)

// try runs the passes that decide what shares a launch, and estimates their result.
// Nothing that they find or say reaches the run that asks.
func try(part pass.Subgraph, asker *pass.Context) (launches []pass.Launch) {
	g, state := part.Graph, asker.Fork()
	state.Choices, state.Services = part.Choices, services(state)
	commands := len(g.Nodes)
	for _, p := range lo.Filter(table, func(p entry, _ int) bool { return p.tried }) {
		state.RenewBudget(g, commands)
		if p.transform(g, state) != nil { // the run itself will meet the same fault
			return nil
		}
	}
	for _, n := range g.Nodes {
		if pass.Specialized(n) {
			launches = append(launches, pass.Launch{Commands: n.Commands, Time: coarsen.Estimate(n, state), Flips: state.Flips(n)})
		} else if n.Launches() {
			launches = append(launches, pass.Launch{Commands: n.Commands})
		}
	}
	return launches
}
