package check

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// Traffic counts the bytes that must move however well the graph is fused. An access counts for all the
// bytes between its lowest and its highest.
func Traffic(g *ir.Graph, ctx *pass.Context) error {
	ranges := map[pass.Use][]affine.Interval{}
	for _, n := range g.Nodes {
		if n.Kind.Controls() {
			continue
		}
		for _, u := range ctx.Uses(n) {
			if key := (pass.Use{Buffer: u.Buffer, Writes: u.Writes}); !u.Buffer.Internal {
				ranges[key] = append(ranges[key], u.Bytes)
			}
		}
	}
	for _, list := range ranges {
		slices.SortFunc(list, func(a, b affine.Interval) int { return cmp.Compare(a.Lo, b.Lo) })
		var counted int64 // every byte below this has been
		for _, bytes := range list {
			ctx.Traffic += max(bytes.Hi+1-max(bytes.Lo, counted), 0)
			counted = max(counted, bytes.Hi+1)
		}
	}
	return nil
}
