package fusec

import (
	"context"
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// A Command is something to do, with its arguments captured. It can be enqueued, or added to a graph, any
// number of times. A fault in its arguments is reported then.
type Command struct {
	node        ir.Node
	what, where string
	kernel      *Kernel
	kind        Kind
	allocations []*allocation
	// dynamics holds what stands for some of a kernel's arguments, by index.
	dynamics map[int]*dynamic
	events   []Event
	task     func(context.Context) error
	// undeclared is set for a host task that has not said which memory it uses.
	undeclared bool
	// choices are the alternatives that the command is one of, and inner the nodes of a sub-graph.
	choices []Command
	inner   []item
	err     error
}

// A Kind is the kind of a command.
type Kind string

// The kinds. An upload or a download is a host task, and a rectangular copy is a copy.
const (
	KernelKind   Kind = "kernel"
	CopyKind     Kind = "copy"
	FillKind     Kind = "fill"
	BarrierKind  Kind = "barrier"
	FenceKind    Kind = "fence"
	EmptyKind    Kind = "empty"
	HostKind     Kind = "host task"
	SubgraphKind Kind = "sub-graph"
	AllocKind    Kind = "allocate"
	FreeKind     Kind = "free"
)

var nodeKinds = map[Kind]ir.Kind{
	KernelKind: ir.KernelNode, CopyKind: ir.CopyNode, FillKind: ir.FillNode, BarrierKind: ir.BarrierNode, FenceKind: ir.FenceNode,
	EmptyKind: ir.EmptyNode, HostKind: ir.HostNode, SubgraphKind: ir.EmptyNode, AllocKind: ir.EmptyNode, FreeKind: ir.EmptyNode,
}

// newCommand notes where in the program the caller's caller is.
func newCommand(kind Kind) Command {
	_, file, line, _ := goruntime.Caller(2)
	return Command{node: ir.Node{Kind: nodeKinds[kind]}, kind: kind, what: string(kind), where: fmt.Sprintf("%s:%d", filepath.Base(file), line)}
}

// At returns the command with another place for messages to give than the line that made it.
func (c Command) At(place string) Command {
	c.where = place
	return c
}

// After returns the command waiting for events too. In a graph, it waits for them at each run.
func (c Command) After(events ...Event) Command {
	c.events = slices.Concat(c.events, events)
	return c
}

// fault returns an error that names the command.
func (c Command) fault(err error) error {
	return &NodeError{Node: -1, Place: c.where, What: c.what, Err: err}
}

func (c Command) label() string { return fmt.Sprintf("%s (%s)", c.what, c.where) }

// check reports a fault in the command, or in running it on a device, which is locked.
func (c Command) check(d *Device) error {
	foreign := c.kernel != nil && c.kernel.program.device != d ||
		slices.ContainsFunc(c.allocations, func(a *allocation) bool { return a.device != d })
	switch {
	case c.what == "":
		return invalid("the command is the zero Command")
	case c.err != nil:
		return c.fault(invalidError{c.err})
	case foreign:
		return c.fault(invalid("its kernel or memory belongs to another device"))
	}
	for _, a := range c.allocations {
		if err := a.usable(); err != nil {
			return c.fault(err)
		}
	}
	for _, other := range slices.Concat(c.choices, lo.Map(c.inner, func(it item, _ int) Command { return *it.Command })) {
		if err := other.check(d); err != nil {
			return err
		}
	}
	return nil
}

// Barrier returns the command that waits for all before it, and that all after it wait for: all on its
// queue, or, when it is added to a graph directly, all in the graph.
func Barrier() Command { return newCommand(BarrierKind) }

// Fence returns a barrier for the whole graph, across which nothing is fused.
func Fence() Command { return newCommand(FenceKind) }

// Empty returns the command that does nothing, and serves to join edges.
func Empty() Command { return newCommand(EmptyKind) }
