package fusec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/ir"
)

// A Range is the index space of a launch, in one to three dimensions. Local and Offset may be nil.
// Without Local, a kernel that observes its work-group gets one size, the same fused and unfused.
// Local must divide Global, unless the device and the program's OpenCL C version have non-uniform work-groups.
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
//   - for a vector or struct, an array, slice or struct with one number for each scalar in it, or a [Raw];
//   - for an image or a sampler, an [*Image] or a [*Sampler].
//
// A [Dynamic] may stand for a value or a pointer.
func Launch(k *Kernel, r Range, args ...any) Command {
	c := newCommand(KernelKind)
	if k == nil {
		c.op.Err = errors.New("the kernel is nil")
		return c
	}
	c.op.What, c.op.Kernel, c.op.Node.Kernel = k.Name(), k.inner, k.inner.Code
	if k.program.device.exec.Described && k.inner.Code.Opaque != "" {
		c.op.Err = fmt.Errorf("only the device itself can take it, since fusec cannot read it: %s", k.inner.Code.Opaque)
		return c
	}
	if len(args) != len(k.inner.Params) {
		c.op.Err = fmt.Errorf("it takes %d arguments, and has %d", len(k.inner.Params), len(args))
		return c
	}
	local, limit := int64(0), k.program.device.Info().LocalBytes
	for i, p := range k.inner.Params {
		value := args[i]
		if s, ok := value.(Size); ok && s.fault() != nil {
			c.op.Err = fmt.Errorf("argument %d (%s): %w", i, p, s.fault())
			return c
		}
		if d, ok := value.(interface{ identity() *record.Dynamic }); ok && d.identity() != nil {
			if c.op.Dynamics == nil {
				c.op.Dynamics = map[int]*record.Dynamic{}
			}
			c.op.Dynamics[i], value = d.identity(), d.identity().First
		}
		a, err := c.capture(p, value)
		if c.op.Dynamics[i] != nil {
			err = cmp.Or(err, record.Changeable(p, a))
			if err == nil && a.Buffer != nil && lo.LastOrEmpty(c.op.Allocations).Follows != nil {
				err = record.ErrSizedPointer
			}
		}
		if err != nil {
			c.op.Err = fmt.Errorf("argument %d (%s): %w", i, p, err)
			return c
		}
		c.op.Node.Args = append(c.op.Node.Args, a)
		if a.Kind == ir.LocalArg {
			local += min(a.Size, limit+1)
		}
	}
	for _, hidden := range k.inner.Code.Params[min(len(k.inner.Params), len(k.inner.Code.Params)):] {
		a, _ := c.pointTo(pointer{allocation: k.inner.Program.Variables[hidden.Name]}, 0)
		c.op.Node.Args = append(c.op.Node.Args, a)
	}
	c.op.Node.Range, c.op.Err = k.extent(r)
	if c.op.Err == nil && !k.program.device.exec.HoldsLocal(k.inner.Limits, local) {
		c.op.Err = fmt.Errorf("it needs more than the device's %d bytes of local memory", limit)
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
	info, required := k.program.device.Info(), k.inner.Limits.Required
	switch {
	case required[0] > 0 && len(given.Local) > 0 && r.Local != required:
		return r, fmt.Errorf("the kernel requires the local size %v", required)
	case required[0] > 0:
		r.Local = required
	case len(given.Local) == 0 && k.inner.ObservesGroup:
		r.Local = pickGroup(r.Global, min(k.inner.Limits.MaxGroup, 256), info.MaxLocal)
	}
	for d, size := range r.Local {
		if size > info.MaxLocal[d] || r.GroupSize() > info.MaxGroup {
			return r, fmt.Errorf("the local size %v is more than the device's %d work-items, or its %v in each dimension",
				r.Local[:r.Dims], info.MaxGroup, info.MaxLocal)
		}
	}
	if r.Uniform() {
		return r, r.Verify()
	}
	return k.nonUniform(r)
}

// nonUniform checks a range whose last work-groups are smaller than the rest.
func (k *Kernel) nonUniform(r ir.Range) (ir.Range, error) {
	open, opts := r, k.inner.Options()
	open.Local = [3]int64{}
	var why string
	switch err := open.Verify(); {
	case err != nil:
		return r, err
	case r.Dims < 3 && slices.Max(r.Local[r.Dims:]) > 1:
		return r, fmt.Errorf("the kernel requires the local size %v, which has more dimensions than the range", r.Local)
	case !k.program.device.Info().NonUniform:
		why = "the device has no smaller last work-groups"
	case k.inner.Program.Module != nil && !k.inner.ObservesGroup:
		return open, nil
	case k.inner.Program.Module != nil:
		why = "a kernel of a module may run from generated code, whose work-groups are all of one size"
	case opts.Std == "" || strings.HasPrefix(strings.ToUpper(opts.Std), "CL1"):
		why = "smaller last work-groups need -cl-std=CL2.0 or later"
	case slices.Contains(opts.Other, "-cl-uniform-work-group-size"):
		why = "the program is built with -cl-uniform-work-group-size"
	case k.inner.Code.Program != 0:
		return r, nil
	case !k.inner.ObservesGroup:
		return open, nil
	default:
		why = "a program with global variables runs from generated code, whose work-groups are all of one size"
	}
	return r, fmt.Errorf("%w, and %s", r.Verify(), why)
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
