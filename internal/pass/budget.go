package pass

import (
	"slices"

	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// RenewBudget starts a pass over a graph that was recorded with a number of commands.
func (c *Context) RenewBudget(g *ir.Graph, commands int) {
	seen, variants, most := map[launch]bool{}, map[string]int{}, 0
	for _, n := range g.Nodes {
		if key := (launch{n.Kernel, n.Range}); n.Kernel != nil && !seen[key] {
			seen[key] = true
			variants[n.Kernel.Name]++
			most = max(most, variants[n.Kernel.Name])
		}
	}
	c.Budget.Renew(commands, most)
}

// RemarkOnBudget says, once for each name, which kernels ran out of steps in the pass that has just ended.
func (c *Context) RemarkOnBudget(g *ir.Graph) {
	for _, short := range c.Budget.Short() {
		var nodes []*ir.Node
		if i := slices.IndexFunc(g.Nodes, func(n *ir.Node) bool { return n.Kernel != nil && n.Kernel.Name == short.Name }); i >= 0 {
			nodes = g.Nodes[i : i+1]
		}
		c.Remark(remark.Budget.With(short.Name).Given(remark.HardProofs, short.Proofs).Given(remark.DistinctSteps, short.Loop), nodes...)
	}
}
