package pass

import (
	"fmt"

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

// Checkpoint has a node remember its present form, before it is first rewritten.
func Checkpoint(n *ir.Node) { n.Recorded = new(*n) }

// Commit makes the changes to a node final: it will run from generated code.
func Commit(n *ir.Node) { n.Recorded = nil }

// Tentative reports whether a node will be rolled back, unless a later pass commits it.
func Tentative(n *ir.Node) bool { return n.Recorded != nil }

// RecordedKernel returns the command that a tentative node stands for, if that is a kernel. It returns nil for a
// copy, a fill and a committed node. The result must not be changed.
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
	if len(n.Commands) > len(n.Recorded.Commands) {
		return fmt.Errorf("fusec has a fault: a pass gave %s the work of other commands, and did not commit it", n.Label)
	}
	after, queue := n.After, n.Queue
	*n = *n.Recorded
	n.After, n.Queue, n.Alone = after, queue, true
	return nil
}
