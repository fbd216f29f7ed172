package fusec

import (
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"slices"

	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/ir"
)

// A Command is something to do, with its arguments captured. It can be enqueued, or added to a graph, any
// number of times. A fault in its arguments is reported then.
type Command struct {
	op record.Command
	// recorded holds the nodes whose events it waits for.
	recorded []*Node
}

// A Kind is the kind of a command.
type Kind string

// The kinds. An upload or a download is a host task, and a rectangular copy is a copy.
const (
	KernelKind   Kind = "kernel"
	CopyKind     Kind = Kind(record.CopyKind)
	FillKind     Kind = "fill"
	BarrierKind  Kind = Kind(record.BarrierKind)
	FenceKind    Kind = Kind(record.FenceKind)
	EmptyKind    Kind = Kind(record.EmptyKind)
	HostKind     Kind = "host task"
	SubgraphKind Kind = "sub-graph"
	AllocKind    Kind = Kind(record.AllocKind)
	FreeKind     Kind = Kind(record.FreeKind)
	WhileKind    Kind = "while"
	IfKind       Kind = "if"
)

var nodeKinds = map[Kind]ir.Kind{
	KernelKind: ir.KernelNode, CopyKind: ir.CopyNode, FillKind: ir.FillNode, BarrierKind: ir.BarrierNode, FenceKind: ir.FenceNode,
	EmptyKind: ir.EmptyNode, HostKind: ir.HostNode, SubgraphKind: ir.EmptyNode, AllocKind: ir.EmptyNode, FreeKind: ir.EmptyNode,
	WhileKind: ir.WhileNode, IfKind: ir.IfNode,
}

// newCommand notes where in the program the caller's caller is.
func newCommand(kind Kind) Command {
	_, file, line, _ := goruntime.Caller(2)
	where := fmt.Sprintf("%s:%d", filepath.Base(file), line)
	return Command{op: record.Command{Node: ir.Node{Kind: nodeKinds[kind]}, Kind: record.Kind(kind), What: string(kind), Where: where}}
}

func (c Command) kind() Kind { return Kind(c.op.Kind) }

// At returns the command with another place for messages to give than the line that made it.
func (c Command) At(place string) Command {
	c.op.Where = place
	return c
}

// After returns the command waiting for events too. In a graph, it waits for them at each run.
func (c Command) After(events ...Event) Command {
	for _, e := range events {
		if e.node != nil {
			c.recorded = append(slices.Clip(c.recorded), e.node)
		} else {
			c.op.Events = append(slices.Clip(c.op.Events), e.exec)
		}
	}
	return c
}

// Barrier returns the command that waits for all before it, and that all after it wait for: all on its
// queue, or, when it is added to a graph directly, all in the graph.
func Barrier() Command { return newCommand(BarrierKind) }

// Fence returns a barrier for the whole graph, across which nothing is fused.
func Fence() Command { return newCommand(FenceKind) }

// Empty returns the command that does nothing, and serves to join edges.
func Empty() Command { return newCommand(EmptyKind) }
