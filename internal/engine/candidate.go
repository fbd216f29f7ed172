package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// A candidate is one setting of the passes, for tuning to time. Its Choice is for the commands that are in none of its Groups.
type candidate struct {
	Mode   passes.Mode
	Choice pass.Choice
	Groups []pass.Group
}

func (c candidate) apply(opts *passes.Options) {
	opts.Mode, opts.Choice, opts.Groups = c.Mode, c.Choice, c.Groups
}

func (c candidate) String() string {
	mode := map[passes.Mode]string{passes.Auto: "auto", passes.Always: "always", passes.Never: "unfused"}[c.Mode]
	parts := []string{strings.Join(append([]string{mode}, settings(c.Choice)...), ", ")}
	for _, g := range c.Groups {
		parts = append(parts, fmt.Sprintf("%d of the commands with %s", len(g.Commands), lo.CoalesceOrEmpty(strings.Join(settings(g.Choice), ", "), "no setting")))
	}
	return strings.Join(parts, "; ")
}

// settings names what a choice does not leave to the model.
func settings(c pass.Choice) (words []string) {
	names := []string{"depth", "rows", "layers", "lanes", "stream", "stream block", "stream chunk", "panels"}
	for i, n := range []int64{int64(c.Depth), c.Rows, c.Layers, c.Lanes, int64(c.Stream.Steps), c.Stream.Block[0] * c.Stream.Block[1], c.Stream.Chunk, c.Panels.Items} {
		if n < 0 {
			words = append(words, names[i]+" off")
		} else if n > 0 {
			words = append(words, fmt.Sprint(names[i], " ", n))
		}
	}
	if p := c.Panels; p.Items > 0 {
		words = append(words, fmt.Sprint("adders ", p.Adders, " of ", p.Block, " by ", p.Trips))
	}
	return words
}

// An axis gives some candidates to try, each a change of the best that the axes before it found.
type axis func(from candidate) []candidate

// setting returns the axis that gives one field each of some values, in all groups.
func setting[T any](field func(*pass.Choice) *T, values ...T) axis {
	return func(from candidate) []candidate {
		return lo.Map(values, func(v T, _ int) candidate {
			c := candidate{from.Mode, from.Choice, slices.Clone(from.Groups)}
			*field(&c.Choice) = v
			for i := range c.Groups {
				*field(&c.Groups[i].Choice) = v
			}
			return c
		})
	}
}

func axes(target ir.Target, mayUnfuse bool) []axis {
	all := []axis{
		func(from candidate) []candidate { return []candidate{{passes.Always, from.Choice, from.Groups}} },
		setting(func(c *pass.Choice) *int { return &c.Depth }, -1, 1, 2, 4),
		setting(func(c *pass.Choice) *int { return &c.Stream.Steps }, -1, 2, 3, 4, 6, 8, 12, 18),
		setting(func(c *pass.Choice) *[2]int64 { return &c.Stream.Block }, cost.StreamBlocks(target)...),
		setting(func(c *pass.Choice) *int64 { return &c.Stream.Chunk }, 32, 64, 128),
		setting(func(c *pass.Choice) *cost.PanelShape { return &c.Panels }, append(cost.PanelShapes(target, cost.PanelShape{}), cost.PanelShape{Items: -1})...),
		setting(func(c *pass.Choice) *int64 { return &c.Rows }, -1, 1, 2, 4, 8, 12, 24),
		setting(func(c *pass.Choice) *int64 { return &c.Layers }, 1, 2, 4),
		setting(func(c *pass.Choice) *int64 { return &c.Lanes }, -1, 1, 2),
	}
	if mayUnfuse {
		all = append(all, func(candidate) []candidate { return []candidate{{Mode: passes.Never}} })
	}
	return all
}
