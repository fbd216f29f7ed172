package pass

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// What gains nothing from the passes must run from the user's own source. Whether a launch will gain is known only
// at the end, so the passes work on it tentatively, as in a transaction:
//
//	specialize   Checkpoint(n)   n is rewritten, and remembers the command that was recorded
//	any pass     Commit(n)       n now does something that the command did not, or does it faster
//	revert       Rollback(n)     n is that command again, unless it was committed
//
// Take a = f(x); b = g(a); c = h(y), where h fuses with nothing. All three get a checkpoint. The fused launch of f
// and g is a new node, which has none. Forwarding may tidy h, but commits nothing, so h is rolled back.
//
// A pass MUST commit each node on whose change another node relies: one that took over work, or whose buffers
// changed. Only this file touches [ir.Node.Recorded], which holds the checkpoint; the linter sees to that.

// A loop records the same command over and over, at most with other scalars, and its nodes share one checkpoint. That lists the
// first command of each, and has their values in a row: three steps of step(a, t) give Commands {0, 1, 2} and Args {a, t₀t₁t₂}.

// Checkpoints holds the recent checkpoints of a graph. The zero value has none.
type Checkpoints struct{ recent []*ir.Node }

// recentCheckpoints bounds those among which a node looks for its own.
const recentCheckpoints = 64

// Checkpoint has a node remember its present form, before it is first rewritten.
func (c *Checkpoints) Checkpoint(n *ir.Node) {
	shared, _, found := lo.FindLastIndexOf(c.recent, func(shared *ir.Node) bool { return mayShare(shared, n) })
	if !found {
		shared = new(*n)
		shared.After, shared.Commands, shared.Args = nil, nil, slices.Clone(n.Args)
		for i := range shared.Args {
			shared.Args[i].Bytes = nil
		}
		c.recent = append(c.recent[max(len(c.recent)+1-recentCheckpoints, 0):], shared)
	}
	for i, a := range n.Args {
		shared.Args[i].Bytes = append(shared.Args[i].Bytes, a.Bytes...)
	}
	shared.Commands, n.Recorded = append(shared.Commands, n.Commands...), shared
	if len(n.Commands) != 1 { // a hook's node, whose checkpoint is its own
		shared.Alone = true
	}
}

func mayShare(shared, n *ir.Node) bool {
	same := func(a, b ir.Arg) bool {
		return a.Kind == b.Kind && a.Buffer == b.Buffer && a.Offset == b.Offset && a.Size == b.Size && a.Slot == b.Slot && len(a.Bytes) == len(b.Bytes)*len(shared.Commands)
	}
	return shared.Kernel == n.Kernel && shared.Label == n.Label && !shared.Alone && len(n.Commands) == 1 && lo.LastOrEmpty(shared.Commands) < n.Commands[0] &&
		shared.Kind == n.Kind && shared.Range == n.Range && shared.Size == n.Size && shared.Element == n.Element && slices.EqualFunc(shared.Args, n.Args, same)
}

// recorded returns the command that a tentative node stands for, or nil if it has taken over others.
func recorded(n *ir.Node) *ir.Node {
	own := new(*n.Recorded)
	if own.Alone {
		return lo.Ternary(len(n.Commands) <= len(own.Commands), own, nil)
	}
	place, found := slices.BinarySearch(own.Commands, lo.FirstOr(n.Commands, -1))
	if !found || len(n.Commands) != 1 {
		return nil
	}
	own.Args = slices.Clone(own.Args)
	for i, a := range own.Args {
		each := len(a.Bytes) / len(own.Commands)
		own.Args[i].Bytes = slices.Clip(a.Bytes[place*each:][:each])
	}
	own.Commands = n.Commands
	return own
}

// Commit makes the changes to a node final: it will run from generated code.
func Commit(n *ir.Node) { n.Recorded = nil }

// Tentative reports whether a node will be rolled back, unless a later pass commits it.
func Tentative(n *ir.Node) bool { return n.Recorded != nil }

// RecordedKernel returns the command that a tentative node stands for, if that is a kernel. It returns nil for a
// copy, a fill and a committed node. Only its Kernel and Range count, and it must not be changed.
func RecordedKernel(n *ir.Node) *ir.Node {
	if Tentative(n) && n.Recorded.Kind == ir.KernelNode {
		return n.Recorded
	}
	return nil
}

// Rollback gives a tentative node back its recorded form, under the edges that it has now, and keeps the passes off
// it. It fails if the node has taken over other commands, whose work would be lost.
func Rollback(n *ir.Node) error {
	if !Tentative(n) {
		return nil
	}
	own := recorded(n)
	if own == nil {
		return fmt.Errorf("fusec has a fault: a pass gave %s the work of other commands, and did not commit it", n.Label)
	}
	own.After, own.Queue, own.Alone = n.After, n.Queue, true
	*n = *own
	return nil
}
