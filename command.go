package fusec

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	goruntime "runtime"
	"slices"

	"github.com/fusec/fusec/ir"
)

// A Command is something to do, with its arguments captured. It can be enqueued, or added to a graph, any
// number of times. A fault in its arguments is reported then.
type Command struct {
	node        ir.Node
	what, where string
	kernel      *Kernel
	allocations []*allocation
	err         error
}

// newCommand notes where in the program the caller's caller is.
func newCommand(kind ir.Kind) Command {
	_, file, line, _ := goruntime.Caller(2)
	return Command{node: ir.Node{Kind: kind}, what: kind.String(), where: fmt.Sprintf("%s:%d", filepath.Base(file), line)}
}

// At returns the command with another place for messages to give than the line that made it.
func (c Command) At(place string) Command {
	c.where = place
	return c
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
		return invalid("%s: %s: %w", c.where, c.what, c.err)
	case foreign:
		return invalid("%s: %s: its kernel or memory belongs to another device", c.where, c.what)
	}
	for _, a := range c.allocations {
		if err := a.usable(); err != nil {
			return fmt.Errorf("%s: %s: %w", c.where, c.what, err)
		}
	}
	return nil
}

// A Range is the index space of a launch, in one to three dimensions. Local and Offset may be nil.
// Without Local, a kernel that observes its work-group gets one size, the same fused and unfused.
type Range struct{ Global, Local, Offset []int }

// Items returns the range with the given global size.
func Items(global ...int) Range { return Range{Global: global} }

// In returns the range with a local size.
func (r Range) In(local ...int) Range {
	r.Local = local
	return r
}

// Launch returns the command that runs a kernel. Each argument suits its parameter:
//
//   - for a global or constant pointer, a [Ptr] or nil;
//   - for a local pointer, a [Local];
//   - for a scalar, any Go number that fits it, or a [Load];
//   - for a vector or struct, an array, slice or struct with one number for each scalar in it.
func Launch(k *Kernel, r Range, args ...any) Command {
	c := newCommand(ir.KernelNode)
	if k == nil {
		c.err = errors.New("the kernel is nil")
		return c
	}
	c.what, c.kernel, c.node.Kernel = k.Name(), k, k.code
	if len(args) != len(k.params) {
		c.err = fmt.Errorf("it takes %d arguments, and has %d", len(k.params), len(args))
		return c
	}
	// A driver may count a few bytes of its own, for which it also has room.
	local, limit := k.limits.LocalBytes&^15, k.program.device.Info().LocalBytes
	for i, p := range k.params {
		a, err := c.capture(p, args[i])
		if err != nil {
			c.err = fmt.Errorf("argument %d (%s): %w", i, p, err)
			return c
		}
		if c.node.Args = append(c.node.Args, a); a.Kind == ir.LocalArg {
			local += min(a.Size, limit+1)
		}
	}
	if c.node.Range, c.err = k.extent(r); c.err == nil && local > limit {
		c.err = fmt.Errorf("it needs more than the device's %d bytes of local memory", limit)
	}
	return c
}

// extent checks a range against the kernel and the device, and settles the local size if that matters.
func (k *Kernel) extent(given Range) (ir.Range, error) {
	r := ir.Range{Dims: len(given.Global), Global: [3]int64{1, 1, 1}}
	switch {
	case r.Dims < 1 || r.Dims > 3:
		return r, fmt.Errorf("a range has 1 to 3 dimensions, not %d", r.Dims)
	case len(given.Local) != 0 && len(given.Local) != r.Dims, len(given.Offset) != 0 && len(given.Offset) != r.Dims:
		return r, fmt.Errorf("the local size and the offset must have the global size's %d dimensions", r.Dims)
	case slices.ContainsFunc(given.Local, func(size int) bool { return size <= 0 }):
		return r, errors.New("a local size must be positive")
	case len(given.Local) > 0:
		r.Local = r.Global
	}
	for to, from := range map[*[3]int64][]int{&r.Global: given.Global, &r.Local: given.Local, &r.Offset: given.Offset} {
		for d, n := range from {
			to[d] = int64(n)
		}
	}
	info, required := k.program.device.Info(), k.limits.Required
	switch {
	case required[0] > 0 && len(given.Local) > 0 && r.Local != required:
		return r, fmt.Errorf("the kernel requires the local size %v", required)
	case required[0] > 0:
		r.Local = required
	case len(given.Local) == 0 && k.observesGroup:
		r.Local = pickGroup(r.Global, min(k.limits.MaxGroup, 256), info.MaxLocal)
	}
	for d, size := range r.Local {
		if size > info.MaxLocal[d] || r.GroupSize() > info.MaxGroup {
			return r, fmt.Errorf("the local size %v is more than the device's %d work-items, or its %v in each dimension",
				r.Local[:r.Dims], info.MaxGroup, info.MaxLocal)
		}
	}
	return r, r.Verify()
}

// pickGroup gives each dimension in turn the largest divisor that there is room for.
func pickGroup(global [3]int64, room int64, limits [3]int64) (local [3]int64) {
	for d, size := range global {
		for local[d] = max(min(room, limits[d]), 1); size%local[d] != 0; {
			local[d]--
		}
		room /= local[d]
	}
	return local
}

// span returns the bytes of count elements, or a size that nothing holds if that overflows.
func span[T any](count int) int64 {
	return min(max(int64(count), -1), 1<<62/max(sizeOf[T](), 1)) * sizeOf[T]()
}

// Copy returns the command that copies count elements. The two ranges must not overlap.
func Copy[T any](to, from Ptr[T], count int) Command {
	c := newCommand(ir.CopyNode)
	c.node.Size, c.node.Element = span[T](count), sizeOf[T]()
	target, err := c.pointTo(to.at, c.node.Size)
	source, other := c.pointTo(from.at, c.node.Size)
	c.node.Args, c.err = []ir.Arg{target, source}, errors.Join(err, other)
	if gap := to.at.offset - from.at.offset; c.err == nil && target.Buffer == source.Buffer && max(gap, -gap) < c.node.Size {
		c.err = errors.New("its source and destination overlap")
	}
	return c
}

// Fill returns the command that sets count elements to a value.
func Fill[T any](to Ptr[T], value T, count int) Command {
	c := newCommand(ir.FillNode)
	c.node.Size = span[T](count)
	target, err := c.pointTo(to.at, c.node.Size)
	if c.node.Args, c.err = []ir.Arg{target, {Bytes: bytesOf([]T{value})}}, err; sizeOf[T]() == 0 || !plain(reflect.TypeFor[T]()) {
		c.err = fmt.Errorf("device memory cannot hold a %s", reflect.TypeFor[T]())
	}
	return c
}

// Barrier returns the command that waits for all before it, and that all after it wait for: all on its
// queue, or, when it is added to a graph directly, all in the graph.
func Barrier() Command { return newCommand(ir.BarrierNode) }

// Fence returns a barrier for the whole graph, across which nothing is fused.
func Fence() Command { return newCommand(ir.FenceNode) }

// Empty returns the command that does nothing, and serves to join edges.
func Empty() Command { return newCommand(ir.EmptyNode) }
