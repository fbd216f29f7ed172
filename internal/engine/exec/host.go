package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/runtime"
)

// What the host does: its accesses to device memory, and the tasks that it runs as part of a graph.

type unorderedKey struct{}

// Unordered marks accesses that need wait for nothing, since nobody else has the memory yet.
func Unordered(ctx context.Context) context.Context { return inRun(ctx, nil) }

// inRun marks the accesses of a run's host task, which are in order already.
func inRun(ctx context.Context, b *Binding) context.Context {
	return context.WithValue(ctx, unorderedKey{}, b)
}

// access waits for the device, and calls f with it locked, and with the allocation that has the memory.
// Outside a task, f is told if a run has left the contents undefined.
func (a *Allocation) access(ctx context.Context, f func(a *Allocation, spent bool) error) error {
	d := a.Device
	if run, ok := ctx.Value(unorderedKey{}).(*Binding); ok {
		return d.Locked(func() error {
			if run != nil && a.Follows == nil {
				if i := slices.Index(run.Memory, a); i >= 0 && run.backing[i] != nil {
					return f(run.backing[i], false)
				}
			}
			if err := errors.Join(a.Usable(), a.Exists(false)); err != nil {
				return err
			}
			return f(a, false)
		})
	}
	if err := d.Locked(func() error { return a.Exists(true) }); err != nil {
		return err
	}
	if err := d.Wait(ctx); err != nil {
		return err
	}
	return d.Locked(func() error {
		if err := a.Usable(); err != nil {
			return err
		}
		return f(a, a.spent)
	})
}

func (a *Allocation) errSpent() error {
	return fault.Invalid("%s is internal, so its contents are not defined after a run", a.Buffer.Name)
}

// pin keeps an allocation's memory until unpin is called. A transfer is done with the device unlocked, so that it holds back
// no other work. The device is locked.
func (a *Allocation) pin() (_ *runtime.Memory, unpin func()) {
	return a.memory, a.Device.retain([]Resource{a})
}

// Write copies bytes to an offset, after all that has been submitted to the device; in a host task, at once.
func (a *Allocation) Write(ctx context.Context, offset int64, from []byte) error {
	var memory *runtime.Memory
	var unpin func()
	err := a.access(ctx, func(held *Allocation, _ bool) error {
		held.spent = held.spent && int64(len(from)) < held.Buffer.Size
		if held.memory == nil {
			return held.stage(offset, from)
		}
		memory, unpin = held.pin()
		return nil
	})
	if memory == nil {
		return err
	}
	defer unpin()
	return a.Device.Service.Write(runtime.Place{Memory: memory, Offset: offset}, from)
}

// Read copies bytes from an offset. It waits as Write does.
func (a *Allocation) Read(ctx context.Context, offset int64, to []byte) error {
	var memory *runtime.Memory
	var unpin func()
	err := a.access(ctx, func(held *Allocation, spent bool) error {
		switch {
		case spent:
			return a.errSpent()
		case held.memory != nil:
			memory, unpin = held.pin()
		default:
			held.staged.read(to, offset)
		}
		return nil
	})
	if memory == nil {
		return err
	}
	defer unpin()
	return a.Device.downloads.Read(to, runtime.Place{Memory: memory, Offset: offset})
}

// Map calls f with some bytes, which it may read and write but not keep. It waits as Write does.
func (a *Allocation) Map(ctx context.Context, offset, size int64, f func([]byte)) (err error) {
	var data []byte
	unmap, unpin := func() error { return nil }, func() {}
	defer func() { unpin() }()
	err = a.access(ctx, func(held *Allocation, spent bool) (err error) {
		if spent {
			return a.errSpent()
		}
		if err := held.Materialize(); err != nil || size == 0 {
			return err
		}
		_, unpin = held.pin()
		data, unmap, err = a.Device.Service.Map(runtime.Place{Memory: held.memory, Offset: offset}, size)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = unmap() }()
	f(data)
	return nil
}

// TransferImage reads or writes all of an image. It waits as Write does.
func (a *Allocation) TransferImage(ctx context.Context, size [3]int64, pixels []byte, write bool) error {
	return a.access(ctx, func(held *Allocation, _ bool) error {
		return a.Device.Service.TransferImage(held.memory, size, pixels, write)
	})
}

// runTask calls a host task on a goroutine of its own, so that even ending that goroutine is only an error.
func (b *Binding) runTask(ctx context.Context, command int, own *Completion) error {
	result := make(chan error)
	go func() {
		err := errors.New("it ended its goroutine")
		defer func() { result <- err }()
		ctx, leave := enterTask(inRun(ctx, b), own)
		defer leave()
		err = b.Outside.Task(ctx, command)
	}()
	if err := <-result; err != nil {
		return b.Outside.Fault(command, err)
	}
	return nil
}
