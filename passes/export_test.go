package passes

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// Names lists the passes in their order.
func Names() []string { return lo.Map(table, func(p entry, _ int) string { return p.name }) }

// RunOnly is Run with only the passes that one needs, and with that one too if itself is set.
func RunOnly(ctx context.Context, g *ir.Graph, opts Options, name string, itself bool) (Report, error) {
	needed := map[string]bool{name: true}
	for _, p := range slices.Backward(table) {
		for _, need := range p.needs {
			needed[need] = needed[need] || needed[p.name]
		}
	}
	needed[name] = itself
	return runTable(ctx, g, opts, &pass.Context{}, lo.Filter(table, func(p entry, _ int) bool { return needed[p.name] }), nil)
}
