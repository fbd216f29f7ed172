package record

import (
	"cmp"
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// A Dynamic is an argument that an update can change. First is its value until then, as the API was given it.
type Dynamic struct {
	First any
	// Follows is set for one that only changes with sizes. Encode then lays each of its values out.
	Follows *sizes.Formula
	Encode  func(program.Param, any) ([]byte, error)
}

// Changeable fails for an argument that a Dynamic cannot be.
func Changeable(p program.Param, a ir.Arg) error {
	if a.Kind == ir.LocalArg || a.Kind == ir.LoadArg || p.IsHandle() {
		return errors.New("only a value or a pointer can be dynamic")
	}
	return nil
}

// ErrSizedPointer is the fault of a Dynamic that points into memory that follows sizes.
var ErrSizedPointer = errors.New("a dynamic pointer cannot point into memory that follows sizes")

// An Assignment is the value that an update gives a dynamic argument.
type Assignment struct {
	Dynamic *Dynamic
	// For returns the value as a parameter takes it, and the allocation that it points into.
	For func(program.Param) (ir.Arg, *exec.Allocation, error)
}

// With returns a version that may be given other values: a copy, with other nodes unless those are nil.
func (v *Version) With(nodes []Item) (*Version, error) {
	if nodes == nil {
		next := *v
		next.slots = slices.Clone(v.slots)
		return &next, nil
	}
	next := NewVersion(v.device, nodes, v.scratch, v.options)
	next.values, next.changedSizes = v.values, v.changedSizes
	for _, given := range v.values {
		if err := next.assign(given); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// Set changes a dynamic argument of a version that is not yet in use.
func (v *Version) Set(given Assignment) error {
	d := given.Dynamic
	uses := func(c Command) bool { return slices.Contains(lo.Values(c.Dynamics), d) }
	if d == nil || !slices.ContainsFunc(v.slots, func(s slot) bool { return s.dynamic == d }) &&
		!slices.ContainsFunc(v.Nodes, func(n Item) bool { return slices.ContainsFunc(n.Choices, uses) }) {
		return fault.Invalid("no node of the executable has the dynamic argument")
	}
	v.values = append(lo.Reject(v.values, func(a Assignment, _ int) bool { return a.Dynamic == d }), given)
	return v.assign(given)
}

// assign checks a value against each kind of parameter that takes it, and puts it in their slots.
func (v *Version) assign(given Assignment) (err error) {
	for i := range v.slots {
		s := &v.slots[i]
		if s.dynamic != given.Dynamic {
			continue
		}
		s.arg, s.allocation, err = given.For(s.param)
		err = cmp.Or(err, Changeable(s.param, s.arg))
		if err == nil && s.allocation != nil && s.allocation.Device != v.device {
			err = errors.New("its memory belongs to another device")
		}
		if err == nil && s.allocation != nil && s.allocation.Follows != nil {
			err = ErrSizedPointer
		}
		if err != nil {
			return s.user.Fault(fault.Invalid("%s: %w", s.param, err))
		}
	}
	return nil
}

// Values returns the bytes in each slot.
func (v *Version) Values() [][]byte {
	return lo.Map(v.slots, func(s slot, _ int) []byte { return s.arg.Bytes })
}

// Like returns the version of other nodes, which must have the same edges, and node for node the same kinds and kernels.
func (v *Version) Like(nodes []Item, scratch Ranges) (*Version, error) {
	if err := sameShape(v.Nodes, nodes); err != nil {
		return nil, err
	}
	return NewVersion(v.device, nodes, scratch, v.options), nil
}

func sameShape(old, nodes []Item) error {
	if len(old) != len(nodes) {
		return fault.Invalid("the graph has %d nodes, and the executable has %d", len(nodes), len(old))
	}
	work := func(c Command) []*program.Kernel {
		if c.Choices == nil {
			return []*program.Kernel{c.Kernel}
		}
		return lo.Map(c.Choices, func(c Command, _ int) *program.Kernel { return c.Kernel })
	}
	for i, n := range nodes {
		switch was := old[i]; {
		case n.Choices == nil && n.Kind != was.Kind || !slices.Equal(work(*n.Command), work(*was.Command)):
			return n.Fault(fault.Invalid("the executable has %s in its place", was.Label()))
		case !lo.ElementsMatch(n.After, was.After):
			return n.Fault(fault.Invalid("it has other edges than %s, which is in its place", was.Label()))
		}
		if err := cmp.Or(sameShape(old[i].Inner, n.Inner), sameShape(old[i].Else, n.Else)); err != nil {
			return n.Fault(err)
		}
	}
	return nil
}
