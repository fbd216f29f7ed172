package fusec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/fusec/fusec/internal/engine/fault"
)

// What the host does: its accesses to device memory, and the tasks that it runs as part of a graph.

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), int64(len(data))*sizeOf[T]())
}

// accessible checks that count elements from p on may be given to the host.
func (p Ptr[T]) accessible(count int) error {
	if !plain(reflect.TypeFor[T]()) {
		return fault.Invalid("device memory cannot hold a %s", reflect.TypeFor[T]())
	}
	return p.at.holds(span[T](count))
}

// Write copies data to the device, after all that has been submitted to it; in a host task, at once.
func (p Ptr[T]) Write(ctx context.Context, data []T) error {
	if err := p.accessible(len(data)); err != nil {
		return err
	}
	return p.at.allocation.Write(ctx, p.at.offset, bytesOf(data))
}

// Read fills data from the device, after all that has been submitted to it; in a host task, at once.
// Reading internal memory after a run of a graph that uses it is an error.
func (p Ptr[T]) Read(ctx context.Context, data []T) error {
	if err := p.accessible(len(data)); err != nil {
		return err
	}
	return p.at.allocation.Read(ctx, p.at.offset, bytesOf(data))
}

// Map calls f with count elements as a slice, which it may read and write but not keep. It waits as Read
// does. [Shared] memory is not copied. Nothing that uses the memory may be submitted until f returns.
func (p Ptr[T]) Map(ctx context.Context, count int, f func([]T)) (err error) {
	if err := p.accessible(count); err != nil {
		return err
	}
	return p.at.allocation.Map(ctx, p.at.offset, span[T](count), func(data []byte) {
		f(unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(max(sizeOf[T](), 1))))
	})
}

// Address returns p as a kernel sees it, to be stored in memory. Only shared virtual memory has an address.
// Ask before finalizing a graph that uses the memory: it is then never internalized.
func (p Ptr[T]) Address() (address uint64, err error) {
	if err := p.at.holds(0); err != nil {
		return 0, err
	}
	address, err = p.at.allocation.Expose()
	if err != nil {
		return 0, err
	}
	return address + uint64(p.at.offset), nil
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
	c.op.Task, c.op.Undeclared = recovering(f), true
	if f == nil {
		c.op.Err = errors.New("the function is nil")
	}
	return c
}

// Uses returns a host task that promises to use no device memory but the allocations given, if any.
func (c Command) Uses(memory ...Memory) Command {
	if c.kind() != HostKind {
		c.op.Err = errors.New("only a host task says what it uses")
		return c
	}
	c.op.Undeclared, c.op.Allocations, c.op.Node.Args = false, slices.Clip(c.op.Allocations), slices.Clip(c.op.Node.Args)
	for _, m := range memory {
		var at pointer
		if m != nil {
			at, _ = m.untyped()
		}
		a, err := c.pointTo(at, 0)
		if err == nil && at.allocation.Follows != nil {
			err = at.allocation.Exists(false)
		}
		c.op.Node.Args, c.op.Err = append(c.op.Node.Args, a), errors.Join(c.op.Err, err)
	}
	return c
}

// Upload returns the command that copies a slice to the device, as it is at each run.
func Upload[T any](to Ptr[T], from []T) Command {
	c := newCommand(HostKind)
	c.op.What, c.op.Task, c.op.Err = "upload", recovering(func(ctx context.Context) error { return to.Write(ctx, from) }), to.at.holds(span[T](len(from)))
	return c.Uses(to)
}

// Download returns the command that fills a slice from the device.
func Download[T any](to []T, from Ptr[T]) Command {
	c := newCommand(HostKind)
	c.op.What, c.op.Task, c.op.Err = "download", recovering(func(ctx context.Context) error { return from.Read(ctx, to) }), from.at.holds(span[T](len(to)))
	return c.Uses(from)
}

// CopyAcross returns the command that copies count elements from another device, through the host. It is a host task of the
// device that it copies to. It does not wait for the other: give it the event of what writes there, with [Command.After].
func CopyAcross[T any](to, from Ptr[T], count int) Command {
	c := newCommand(HostKind)
	c.op.What, c.op.Err = "copy across devices", cmp.Or(to.accessible(count), from.accessible(count))
	if c.op.Err == nil && from.at.allocation.Buffer.Internal {
		c.op.Err = fmt.Errorf("%s is internal, so its device need not keep its contents", from.at.allocation.Buffer.Name)
	}
	c.op.Task = recovering(func(ctx context.Context) error {
		const piece = 1 << 26 // bounds the host's memory
		bytes := int(span[T](count))
		between := make([]byte, min(bytes, piece))
		for at := 0; at < bytes; at += piece {
			part := between[:min(bytes-at, piece)]
			if err := Cast[byte](from).Add(at).Read(ctx, part); err != nil {
				return err
			}
			if err := Cast[byte](to).Add(at).Write(ctx, part); err != nil {
				return err
			}
		}
		return nil
	})
	if c.op.Err == nil && from.at.allocation.Device == to.at.allocation.Device {
		c.op.Err = errors.New("both are memory of one device; use Copy")
	}
	return c.Uses(to)
}

// A PanicError is the panic of a host task.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// recovering returns a task whose panic is an error.
func recovering(task func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		defer func() {
			if r := recover(); r != nil {
				err = &PanicError{r, debug.Stack()}
			}
		}()
		return task(ctx)
	}
}
