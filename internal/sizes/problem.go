package sizes

import (
	"errors"
	"slices"

	"github.com/fusec/fusec/ir"
)

// A Problem says what follows the sizes in a graph. The graph itself is as it is at their present Values.
// No expression in it is real.
type Problem struct {
	Names  []string
	Values []int64
	// Least and Most are the extremes that each size has had so far, which hint at the range that is wanted.
	Least, Most []int64
	// Scalars has the value of some slots, each an integer that fits its parameters. Such a slot may affect addresses.
	Scalars map[int]*Expr
	// Slots is the highest slot that the graph has.
	Slots int
	// Extents has, by command, the global size in each dimension of a launch, or the bytes of a copy or fill, first.
	// Nil stands for what does not change.
	Extents map[int][3]*Expr
	// Buffers has the bytes of some buffers, by their place in the graph. They are internal, and have no first contents.
	Buffers map[int]*Expr

	// Solution is set by the passes.
	Solution Solution
}

// ErrNoRange is wrapped by the error of passes that have no plan for a range of sizes, and says why.
var ErrNoRange = errors.New("no plan holds for a range of sizes")

// A Solution says for which sizes the graph that the passes leave is right, and what in it must follow them. The present
// values meet its conditions. It takes for granted that each command is valid: that no extent is negative, a local size
// divides its global size, and a copy or fill fits its memory.
type Solution struct {
	Conditions []Condition
	// Scalars has the value of each slot that the passes have added, from the Problem's highest on.
	Scalars []*Expr
	// Extents has what to run of some nodes, as in a Problem. Where one is 0, the node does nothing.
	Extents map[*ir.Node][3]*Expr
	// Buffers has the bytes that a run needs of some buffers, which may be fewer than they have in the graph.
	Buffers map[*ir.Buffer]*Expr
}

// A Condition is that an expression has a value, from Least to Most.
type Condition struct {
	Expr  *Expr `json:"expr"`
	Least int64 `json:"least"`
	Most  int64 `json:"most"`
}

// Holds reports whether some sizes meet the condition.
func (c Condition) Holds(values []int64) bool {
	n, ok := c.Expr.Eval(values)
	return ok && c.Least <= n && n <= c.Most
}

// AllHold reports whether some values of the sizes meet every condition.
func AllHold(conditions []Condition, values []int64) bool {
	return !slices.ContainsFunc(conditions, func(c Condition) bool { return !c.Holds(values) })
}
