package fusec

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/ir"
)

// ErrTripLimit is wrapped by the error of a run in which a [While] made all its trips, and its condition was still true.
var ErrTripLimit = exec.ErrTripLimit

// While returns the command that does all that a graph now does, over and over, for as long as an integer or a bool in
// device memory is not zero. That is tested before each trip. If it is still not zero after limit trips, the run fails with
// [ErrTripLimit], and skips what depends on the loop. [Queue.SubmitContext] can stop it sooner.
//
// The body is fused, and the device does not wait for the host between trips, unless a remark says so. Internal memory keeps
// its contents from trip to trip. As with a [Subgraph], the ranges that the body marks as internal are not carried over.
func While[T any](condition Ptr[T], limit int, body *Graph) Command {
	c := newCommand(WhileKind)
	c.op.Node.Control = &ir.Control{Limit: int64(limit)}
	c.op.Err = cmp.Or(c.test(condition), snapshot(&c.op.Inner, body))
	if limit < 0 {
		c.op.Err = errors.New("its limit on trips is negative")
	}
	return c
}

// If returns the command that does all that one graph now does if an integer or a bool in device memory is not zero, and all
// that another does if it is. Either may be nil.
func If[T any](condition Ptr[T], then, otherwise *Graph) Command {
	c := newCommand(IfKind)
	c.op.Node.Control, c.op.Err = &ir.Control{}, c.test(condition)
	if then != nil {
		c.op.Err = cmp.Or(c.op.Err, snapshot(&c.op.Inner, then))
	}
	if otherwise != nil {
		c.op.Err = cmp.Or(c.op.Err, snapshot(&c.op.Else, otherwise))
	}
	return c
}

// test gives a loop or a branch its condition.
func (c *Command) test(condition anyPointer) error {
	at, t := condition.untyped()
	size := int64(t.Size())
	if t.Kind() < reflect.Bool || t.Kind() > reflect.Uintptr {
		return fmt.Errorf("its condition must be an integer or a bool, not %s", t)
	}
	if at.offset%size != 0 {
		return fmt.Errorf("its condition is at byte %d, which is not aligned for its type, %s", at.offset, t)
	}
	a, err := c.pointTo(at, size)
	if err != nil {
		return fmt.Errorf("its condition: %w", err)
	}
	a.Kind, a.Size = ir.LoadArg, size
	c.op.Node.Args = []ir.Arg{a}
	return nil
}

// snapshot takes the nodes that a graph now has.
func snapshot(nodes *[]record.Item, g *Graph) error {
	if g == nil {
		return errors.New("the graph is nil")
	}
	return g.device.exec.Locked(func() error {
		*nodes = g.items()
		return nil
	})
}
