package fusec

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/fusec/fusec/runtime"
)

// What the host does: its accesses to device memory, and the tasks that it runs as part of a graph.

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), int64(len(data))*sizeOf[T]())
}

type unorderedKey struct{}

// unordered marks accesses that are in order already, as a host task's are. The binding, if any, is its run's.
func unordered(ctx context.Context, b *binding) context.Context {
	return context.WithValue(ctx, unorderedKey{}, b)
}

// access waits for the device, and calls f with it locked, and with the allocation that has the memory.
// Outside a task, f is told if a run has left the contents undefined.
func (a *allocation) access(ctx context.Context, f func(a *allocation, spent bool) error) error {
	d := a.device
	if run, ok := ctx.Value(unorderedKey{}).(*binding); ok {
		return d.locked(func() error {
			if run != nil {
				if i := slices.Index(run.named, a); i >= 0 && run.backing[i] != nil {
					return f(run.backing[i], false)
				}
			}
			if err := errors.Join(a.usable(), a.exists(false)); err != nil {
				return err
			}
			return f(a, false)
		})
	}
	if err := d.locked(func() error { return a.exists(true) }); err != nil {
		return err
	}
	if err := d.Wait(ctx); err != nil {
		return err
	}
	return d.locked(func() error {
		if err := a.usable(); err != nil {
			return err
		}
		return f(a, a.spent)
	})
}

func (p Ptr[T]) access(ctx context.Context, count int, f func(a *allocation, spent bool) error) error {
	if !plain(reflect.TypeFor[T]()) {
		return invalid("device memory cannot hold a %s", reflect.TypeFor[T]())
	}
	if err := p.at.holds(span[T](count)); err != nil {
		return err
	}
	return p.at.allocation.access(ctx, f)
}

func (p Ptr[T]) errSpent() error {
	return invalid("%s is internal, so its contents are not defined after a run", p.at.allocation.buffer.Name)
}

// Write copies data to the device, after all that has been submitted to it; in a host task, at once.
func (p Ptr[T]) Write(ctx context.Context, data []T) error {
	return p.access(ctx, len(data), func(a *allocation, _ bool) error {
		from := bytesOf(data)
		if a.spent = a.spent && int64(len(from)) < a.buffer.Size; a.memory != nil {
			return a.device.service.Write(runtime.Place{Memory: a.memory, Offset: p.at.offset}, from)
		}
		return a.stage(p.at.offset, from)
	})
}

// Read fills data from the device, after all that has been submitted to it; in a host task, at once.
// Reading internal memory after a run of a graph that uses it is an error.
func (p Ptr[T]) Read(ctx context.Context, data []T) error {
	return p.access(ctx, len(data), func(a *allocation, spent bool) error {
		switch to := bytesOf(data); {
		case spent:
			return p.errSpent()
		case a.memory != nil:
			return a.device.service.Read(to, runtime.Place{Memory: a.memory, Offset: p.at.offset})
		default:
			a.staged.read(to, p.at.offset)
		}
		return nil
	})
}

// Map calls f with count elements as a slice, which it may read and write but not keep. It waits as Read
// does. [Shared] memory is not copied. Nothing that uses the memory may be submitted until f returns.
func (p Ptr[T]) Map(ctx context.Context, count int, f func([]T)) (err error) {
	var data []byte
	unmap, done := func() error { return nil }, &completion{issued: make(chan struct{})}
	defer close(done.issued)
	err = p.access(ctx, count, func(a *allocation, spent bool) (err error) {
		if spent {
			return p.errSpent()
		}
		if err = a.materialize(); err == nil && span[T](count) > 0 {
			a.device.hold(done, []resource{a})
			data, unmap, err = a.device.service.Map(runtime.Place{Memory: a.memory, Offset: p.at.offset}, span[T](count))
		}
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = unmap() }()
	f(unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(max(sizeOf[T](), 1))))
	return nil
}

// Address returns p as a kernel sees it, to be stored in memory. Only shared virtual memory has an address.
// Ask before finalizing a graph that uses the memory: it is then never internalized.
func (p Ptr[T]) Address() (address uint64, err error) {
	if err := p.at.holds(0); err != nil {
		return 0, err
	}
	a := p.at.allocation
	err = a.device.locked(func() error {
		if !a.mappable || a.byNode || !a.device.Info().SVM {
			return invalid("%s has no address: it is not Shared, or a node allocates it, or the device has no shared virtual memory", a.buffer.Name)
		}
		if err := a.usable(); err != nil {
			return err
		}
		if err := a.materialize(); err != nil {
			return err
		}
		if !a.exposed() {
			a.device.exposed = append(slices.Clip(a.device.exposed), a)
		}
		address = uint64(a.memory.Address) + uint64(p.at.offset)
		return nil
	})
	return address, err
}

func (a *allocation) exposed() bool {
	return a.memory != nil && slices.Contains(a.device.exposed, a)
}

// Memory is a [Ptr] of any type.
type Memory = anyPointer

// HostTask returns the command that calls f on a goroutine of its own. Its error or panic skips what
// depends on it, and reaches whoever waits. To use device memory, f passes on the context that it gets.
// If f waits for its own run, as [Device.Wait] would, that call fails.
//
// Nothing is fused across a task, and no memory is internalized beside one, unless it says what it [Command.Uses].
func HostTask(f func(context.Context) error) Command {
	c := newCommand(HostKind)
	if c.task, c.undeclared = f, true; f == nil {
		c.err = errors.New("the function is nil")
	}
	return c
}

// Uses returns a host task that promises to use no device memory but the allocations given, if any.
func (c Command) Uses(memory ...Memory) Command {
	if c.kind != HostKind {
		c.err = errors.New("only a host task says what it uses")
		return c
	}
	c.undeclared, c.allocations, c.node.Args = false, slices.Clip(c.allocations), slices.Clip(c.node.Args)
	for _, m := range memory {
		var at pointer
		if m != nil {
			at, _ = m.untyped()
		}
		a, err := c.pointTo(at, 0)
		c.node.Args, c.err = append(c.node.Args, a), errors.Join(c.err, err)
	}
	return c
}

// Upload returns the command that copies a slice to the device, as it is at each run.
func Upload[T any](to Ptr[T], from []T) Command {
	c := newCommand(HostKind)
	c.what, c.task, c.err = "upload", func(ctx context.Context) error { return to.Write(ctx, from) }, to.at.holds(span[T](len(from)))
	return c.Uses(to)
}

// Download returns the command that fills a slice from the device.
func Download[T any](to []T, from Ptr[T]) Command {
	c := newCommand(HostKind)
	c.what, c.task, c.err = "download", func(ctx context.Context) error { return from.Read(ctx, to) }, from.at.holds(span[T](len(to)))
	return c.Uses(from)
}

// A PanicError is the panic of a host task.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// runTask calls a host task on a goroutine of its own, so that even ending that goroutine is only an error.
func runTask(it item, run *binding, own *completion) error {
	result := make(chan error)
	go func() {
		err := errors.New("it ended its goroutine")
		defer func() {
			if r := recover(); r != nil {
				err = &PanicError{r, debug.Stack()}
			}
			result <- err
		}()
		ctx, leave := enterTask(unordered(context.Background(), run), own)
		defer leave()
		err = it.task(ctx)
	}()
	if err := <-result; err != nil {
		return it.fault(err)
	}
	return nil
}
