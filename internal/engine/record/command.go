// Package record holds commands as they were recorded, and turns a list of them into what planning takes.
//
// A [Version] is such a list with the values that its dynamic arguments have at one time. Its [Key] holds all that a plan
// rests on, and no more: "scale(x, 2)" and "scale(y, 3)" have the same key if x and y are of one size and the factor is dynamic.
package record

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/ir"
)

// A Command is something to do, with its arguments captured.
type Command struct {
	Node        ir.Node
	What, Where string
	Kernel      *program.Kernel
	Kind        Kind
	Allocations []*exec.Allocation
	// Dynamics holds what stands for some of a kernel's arguments, by index.
	Dynamics map[int]*Dynamic
	// Extent, unless it is nil, takes the place of the Node's range or size.
	Extent *Extent
	// Events are waited for at each run.
	Events []exec.Event
	Task   func(context.Context) error
	// Undeclared is set for a host task that has not said which memory it uses.
	Undeclared bool
	// Choices are the alternatives that the command is one of. Inner are the nodes of a sub-graph or a body, and Else those
	// that a branch has for a false condition.
	Choices     []Command
	Inner, Else []Item
	// Err is a fault in the arguments, which is reported when the command is used.
	Err error
}

// A Kind is the kind of a command, as the API names it.
type Kind string

// The kinds that the engine tells apart by more than their [ir.Kind].
const (
	CopyKind    Kind = "copy"
	BarrierKind Kind = "barrier"
	FenceKind   Kind = "fence"
	EmptyKind   Kind = "empty"
	AllocKind   Kind = "allocate"
	FreeKind    Kind = "free"
)

// Fault returns an error that names the command.
func (c Command) Fault(err error) error {
	return fault.InCommand(-1, c.Where, c.What, err)
}

// Label names the command in messages.
func (c Command) Label() string { return fmt.Sprintf("%s (%s)", c.What, c.Where) }

// Check reports a fault in the command, or in running it on a device, which is locked.
func (c Command) Check(d *exec.Device) error {
	foreign := c.Kernel != nil && c.Kernel.Program.Device.Device != d ||
		slices.ContainsFunc(c.Allocations, func(a *exec.Allocation) bool { return a.Device != d })
	switch {
	case c.What == "":
		return fault.Invalid("the command is the zero Command")
	case c.Err != nil:
		return c.Fault(fault.AsInvalid(c.Err))
	case foreign:
		return c.Fault(fault.Invalid("its kernel or memory belongs to another device"))
	}
	for _, a := range c.Allocations {
		if err := a.Usable(); err != nil {
			return c.Fault(err)
		}
	}
	for _, other := range slices.Concat(c.Choices, lo.Map(slices.Concat(c.Inner, c.Else), func(it Item, _ int) Command { return *it.Command })) {
		if err := other.Check(d); err != nil && c.Node.Control != nil {
			return c.Fault(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// An Item is a command with its edges. It does the work of the graph's node ID, or part of that.
type Item struct {
	Shared
	ID    int
	After []int
}

// Fault returns an error that names the item's node.
func (it Item) Fault(err error) error {
	return fault.InCommand(it.ID, it.Where, it.What, err)
}
