package pass

import (
	"testing"

	"github.com/fusec/fusec/ir"
)

// rewritten returns a fill that has become a kernel, tentatively, and has since been given an edge.
func rewritten() *ir.Node {
	n := &ir.Node{Kind: ir.FillNode, Size: 8, Commands: []int{3}}
	new(Checkpoints).Checkpoint(n)
	n.Kind, n.Size, n.After = ir.KernelNode, 0, []*ir.Node{{}}
	return n
}

func TestRollbackKeepsTheNewEdges(t *testing.T) {
	n := rewritten()
	if err := Rollback(n); err != nil || n.Kind != ir.FillNode || n.Size != 8 || len(n.After) != 1 || !n.Alone || Tentative(n) {
		t.Errorf("got %+v, %v", n, err)
	}
}

func TestACommittedNodeStays(t *testing.T) {
	n := rewritten()
	Commit(n)
	if err := Rollback(n); err != nil || !Specialized(n) {
		t.Errorf("got %+v, %v", n, err)
	}
}

func TestRollbackLosesNoCommand(t *testing.T) {
	n := rewritten()
	n.Commands = []int{2, 3}
	if Rollback(n) == nil {
		t.Error("a node that does two commands went back to one")
	}
}

func TestStepsShareACheckpointAndKeepTheirValues(t *testing.T) {
	var c Checkpoints
	buffers, nodes := []*ir.Buffer{{}, {}}, make([]*ir.Node, 6)
	for i := range nodes {
		nodes[i] = &ir.Node{Kind: ir.FillNode, Commands: []int{i}, Args: []ir.Arg{{Kind: ir.PointerArg, Buffer: buffers[i%2]}, {Bytes: []byte{byte(i), 9}}}}
		c.Checkpoint(nodes[i])
		nodes[i].Args = nil
	}
	if len(c.recent) != 2 {
		t.Errorf("there are %d checkpoints", len(c.recent))
	}
	for i, n := range nodes {
		if err := Rollback(n); err != nil || n.Args[0].Buffer != buffers[i%2] || string(n.Args[1].Bytes) != string([]byte{byte(i), 9}) || len(n.Commands) != 1 {
			t.Errorf("step %d is %+v, %v", i, n, err)
		}
	}
}
