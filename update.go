package fusec

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// A Dynamic is an argument, a value or a [Ptr], that can be changed in an executable. It may be given to any
// number of launches, and has the same value in them all.
//
// A value that only feeds arithmetic, and a pointer that keeps its offset, its allocation's size and its
// overlaps with others, change with nothing built. After any other change the graph is planned again,
// unless it has lately been as it then is.
type Dynamic[T any] struct{ d *dynamic }

type dynamic struct{ first any }

// NewDynamic returns a dynamic argument, with the value that it has until it is changed.
func NewDynamic[T any](first T) Dynamic[T] { return Dynamic[T]{&dynamic{frozen(first)}} }

func (d Dynamic[T]) identity() *dynamic { return d.d }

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

// changeable fails for an argument that a Dynamic cannot be.
func changeable(p param, a ir.Arg) error {
	if a.Kind == ir.LocalArg || a.Kind == ir.LoadArg || p.isImage() || p.Type == "sampler_t" {
		return errors.New("only a value or a pointer can be dynamic")
	}
	return nil
}

// A Change is one part of an update.
type Change struct {
	dynamic *dynamic
	value   any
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
	if len(choices) == 0 || slices.ContainsFunc(choices, func(c Command) bool { return c.events != nil || c.node.Kind > ir.FillNode && c.kind != HostKind }) {
		c.err = errors.New("it needs alternatives that are launches, copies, fills or host tasks, with no events of their own")
		return c
	}
	c = choices[0]
	c.choices = slices.Clone(choices)
	return c
}

// Update makes changes to the executable, all of them or, on an error, none. Runs that have been submitted
// keep their old values. The graph itself does not change.
func (x *Executable) Update(ctx context.Context, changes ...Change) error {
	return x.become(ctx, func() (*version, error) {
		v, err := x.reshape(x.bound.version, changes)
		for _, c := range changes {
			if err == nil && c.node == nil {
				err = v.set(c.dynamic, c.value)
			}
		}
		return v, err
	})
}

// reshape returns a copy of a version with the changes made that are to nodes.
func (x *Executable) reshape(old *version, changes []Change) (*version, error) {
	var nodes []item
	for _, c := range changes {
		if c.node == nil {
			continue
		}
		if c.node.graph != x.graph || c.node.index >= len(old.nodes) {
			return nil, c.node.fault(invalid("it is not a node of the executable"))
		}
		if nodes == nil {
			nodes = slices.Clone(old.nodes)
		}
		if err := nodes[c.node.index].change(c); err != nil {
			return nil, c.node.fault(invalidError{err})
		}
	}
	if nodes == nil {
		v := *old
		v.slots = slices.Clone(old.slots)
		return &v, nil
	}
	v := newVersion(x.device, nodes, old.scratch, x.settings)
	v.values = old.values
	for _, given := range old.values {
		if err := v.assign(given); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (it *item) change(c Change) (err error) {
	it.unshare()
	switch choices, events := it.choices, it.events; {
	case c.extent != nil && it.kernel == nil:
		return errors.New("only a launch has a range")
	case c.extent != nil:
		it.node.Range, err = it.kernel.extent(*c.extent)
	case c.choice < 0 || c.choice >= len(choices):
		return errors.New("it has no alternative with that index")
	default:
		*it.Command = choices[c.choice]
		it.choices, it.events = choices, events
	}
	return err
}

// An assignment is the value that an update last gave a dynamic argument.
type assignment struct {
	dynamic *dynamic
	value   any
}

func (v *version) set(d *dynamic, value any) error {
	uses := func(c Command) bool { return slices.Contains(slices.Collect(maps.Values(c.dynamics)), d) }
	if d == nil || !slices.ContainsFunc(v.slots, func(s slot) bool { return s.dynamic == d }) &&
		!slices.ContainsFunc(v.nodes, func(n item) bool { return slices.ContainsFunc(n.choices, uses) }) {
		return invalid("no node of the executable has the dynamic argument")
	}
	v.values = append(slices.DeleteFunc(slices.Clone(v.values), func(a assignment) bool { return a.dynamic == d }), assignment{d, value})
	return v.assign(assignment{d, value})
}

// assign checks a value against each kind of parameter that takes it, and puts it in their slots.
func (v *version) assign(given assignment) error {
	for i := range v.slots {
		s := &v.slots[i]
		if s.dynamic != given.dynamic {
			continue
		}
		var c Command
		a, err := c.capture(s.param, given.value)
		if s.arg, s.allocation = a, nil; len(c.allocations) > 0 {
			s.allocation = c.allocations[0]
		}
		if err = cmp.Or(err, changeable(s.param, a)); err == nil && s.allocation != nil && s.allocation.device != v.device {
			err = errors.New("its memory belongs to another device")
		}
		if err != nil {
			return s.user.fault(invalid("%s: %w", s.param, err))
		}
	}
	return nil
}

// UpdateFrom gives the executable all the arguments, ranges, tasks and events of a graph of the same shape:
// one with the same edges, and node for node the same kinds and kernels. It applies wholly or not at all.
func (x *Executable) UpdateFrom(ctx context.Context, g *Graph) error {
	return x.become(ctx, func() (*version, error) {
		if g == nil || g.device != x.device {
			return nil, invalid("the graph is nil, or belongs to another device")
		}
		nodes := g.items()
		if err := sameShape(x.bound.version.nodes, nodes); err != nil {
			return nil, err
		}
		return newVersion(x.device, nodes, g.scratch, x.settings), nil
	})
}

func sameShape(old, nodes []item) error {
	if len(old) != len(nodes) {
		return invalid("the graph has %d nodes, and the executable has %d", len(nodes), len(old))
	}
	work := func(c Command) []*Kernel {
		if c.choices == nil {
			return []*Kernel{c.kernel}
		}
		return lo.Map(c.choices, func(c Command, _ int) *Kernel { return c.kernel })
	}
	for i, n := range nodes {
		switch was := old[i]; {
		case n.choices == nil && n.kind != was.kind || !slices.Equal(work(*n.Command), work(*was.Command)):
			return n.fault(invalid("the executable has %s in its place", was.label()))
		case !lo.ElementsMatch(n.after, was.after):
			return n.fault(invalid("it has other edges than %s, which is in its place", was.label()))
		}
		if err := sameShape(old[i].inner, n.inner); err != nil {
			return n.fault(err)
		}
	}
	return nil
}
