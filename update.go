package fusec

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/ir"
)

// A Dynamic is an argument, a value or a [Ptr], that can be changed in an executable. It may be given to any
// number of launches, and has the same value in them all.
//
// A value that only feeds arithmetic, and a pointer that keeps its offset, its allocation's size and its
// overlaps with others, change with nothing built. After any other change the graph is planned again,
// unless it has lately been as it then is.
type Dynamic[T any] struct{ d *record.Dynamic }

// NewDynamic returns a dynamic argument, with the value that it has until it is changed.
func NewDynamic[T any](first T) Dynamic[T] { return Dynamic[T]{&record.Dynamic{First: frozen(first)}} }

func (d Dynamic[T]) identity() *record.Dynamic { return d.d }

// frozen copies the slices in a value. A dynamic value is read again by each launch that gets it, and by later
// updates, so it must not change under them.
func frozen(value any) any {
	if value == nil {
		return nil
	}
	own := reflect.New(reflect.TypeOf(value)).Elem()
	own.Set(reflect.ValueOf(value))
	freeze(own)
	return own.Interface()
}

func freeze(v reflect.Value) {
	if !v.CanSet() {
		return
	}
	switch v.Kind() {
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			freeze(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			freeze(v.Field(i))
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(reflect.ValueOf(frozen(v.Interface())))
		}
	}
}

// A Change is one part of an update.
type Change struct {
	dynamic *record.Dynamic
	value   any
	size    *Size
	node    *Node
	extent  *Range
	choice  int
}

// To returns the change of the argument to a value.
func (d Dynamic[T]) To(value T) Change { return Change{dynamic: d.d, value: frozen(value)} }

// Over returns the change of a kernel node's range.
func (n *Node) Over(r Range) Change { return Change{node: n, extent: &r} }

// Choose returns the change of a node that is [OneOf] some commands to the one with an index.
func (n *Node) Choose(index int) Change { return Change{node: n, choice: index} }

// OneOf returns a command that is the first of some alternatives, until an update chooses another.
func OneOf(choices ...Command) Command {
	c := newCommand(EmptyKind)
	fits := func(c Command) bool {
		return c.op.Events == nil && c.recorded == nil && (c.op.Node.Works() || c.kind() == HostKind)
	}
	if len(choices) == 0 || !lo.EveryBy(choices, fits) {
		c.op.Err = errors.New("it needs alternatives that are launches, copies, fills or host tasks, with no events of their own")
		return c
	}
	c = choices[0]
	c.op.Choices = lo.Map(choices, func(c Command, _ int) record.Command { return c.op })
	return c
}

// Update makes changes to the executable, all of them or, on an error, none. Runs that have been submitted
// keep their old values. The graph itself does not change.
func (x *Executable) Update(ctx context.Context, changes ...Change) error {
	return x.engine.Become(ctx, func(current *record.Version) (*record.Version, error) {
		nodes, err := x.changed(current.Nodes, changes)
		if err != nil {
			return nil, err
		}
		v, err := current.With(nodes)
		for _, c := range changes {
			switch {
			case err != nil || c.node != nil:
			case c.size != nil:
				err = c.resize(v)
			default:
				err = v.Set(record.Assignment{Dynamic: c.dynamic, For: c.capture})
			}
		}
		if err != nil {
			return nil, err
		}
		return v, v.Resize()
	})
}

// capture returns the change's value as a parameter takes it, and the allocation that it points into.
func (c Change) capture(p program.Param) (ir.Arg, *exec.Allocation, error) {
	var user Command
	a, err := user.capture(p, c.value)
	return a, lo.FirstOrEmpty(user.op.Allocations), err
}

// changed returns a copy of some nodes with the changes made that are to nodes, or nil if there are none.
func (x *Executable) changed(old []record.Item, changes []Change) (nodes []record.Item, _ error) {
	for _, c := range changes {
		if c.node == nil {
			continue
		}
		if c.node.graph != x.graph || c.node.index >= len(old) {
			return nil, c.node.fault(fault.Invalid("it is not a node of the executable"))
		}
		if nodes == nil {
			nodes = slices.Clone(old)
		}
		if err := c.apply(&nodes[c.node.index]); err != nil {
			return nil, c.node.fault(fault.AsInvalid(err))
		}
	}
	return nodes, nil
}

func (c Change) apply(it *record.Item) (err error) {
	it.Unshare()
	switch choices, events := it.Choices, it.Events; {
	case c.extent != nil && it.Kernel == nil:
		return errors.New("only a launch has a range")
	case c.extent != nil:
		it.Extent = nil
		it.Node.Range, err = public(it.Kernel).extent(*c.extent)
	case c.choice < 0 || c.choice >= len(choices):
		return errors.New("it has no alternative with that index")
	default:
		*it.Command = choices[c.choice]
		it.Choices, it.Events = choices, events
	}
	return err
}

// UpdateFrom gives the executable all the arguments, ranges, tasks and events of a graph of the same shape:
// one with the same edges, and node for node the same kinds and kernels. It applies wholly or not at all.
func (x *Executable) UpdateFrom(ctx context.Context, g *Graph) error {
	return x.engine.Become(ctx, func(current *record.Version) (*record.Version, error) {
		if g == nil || g.device != x.graph.device {
			return nil, fault.Invalid("the graph is nil, or belongs to another device")
		}
		return current.Like(g.items(), g.scratch)
	})
}
