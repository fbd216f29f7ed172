package pass

import (
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/ir"
)

// A Choice overrides the cost model, so that tuning can time what that would not pick. Zeros leave it be.
type Choice struct {
	// Depth is the most producers that one launch recomputes; a negative number is none.
	Depth int
	// Lanes, Rows and Layers bound the size of a work-item's tile; with negative Rows there are no tiles.
	// Lanes also counts for work-groups that work together; on a CPU, a negative number leaves them to the driver.
	Lanes, Rows, Layers int64
	// Stream and Panels are for streamed launches and for tiled loops.
	Stream cost.StreamChoice
	Panels cost.PanelShape
}

// A Group is some commands with a Choice of their own.
type Group struct {
	Commands []int
	Choice   Choice
}

// Choices gives each command a Choice. A launch has that of its last command, since the passes grow one from there back.
type Choices struct {
	own  map[int]Choice
	rest Choice
}

// NewChoices returns those of some groups, with one more for all other commands.
func NewChoices(rest Choice, groups []Group) Choices {
	c := Choices{map[int]Choice{}, rest}
	for _, g := range groups {
		for _, command := range g.Commands {
			c.own[command] = g.Choice
		}
	}
	return c
}

// Of returns the Choice of a command.
func (c Choices) Of(command int) Choice {
	if own, ok := c.own[command]; ok {
		return own
	}
	return c.rest
}

// ChoiceOf returns a node's Choice. One that does no command, such as a trial, has the Choice in force.
func (c *Context) ChoiceOf(n *ir.Node) Choice {
	if len(n.Commands) == 0 || len(c.Choices.own) == 0 {
		return c.Choice
	}
	return c.Choices.Of(slices.Max(n.Commands))
}

// Choose puts a Choice in force until restore is called.
func (c *Context) Choose(choice Choice) (restore func()) {
	outer := c.Choice
	c.Choice = choice
	return func() { c.Choice = outer }
}
