package fusec

import (
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/runtime"
)

// fusec can live beside other OpenCL code. What it adopts, it retains, and releases on Close or Free: the
// caller's own reference stays the caller's. A handle that it gives out is borrowed, and lasts as long as
// its owner, unless the caller retains it; but an event's is the caller's to release.

// AdoptContext returns a Device for a cl_context and one of its cl_device_ids.
func AdoptContext(context, device uintptr) (*Device, error) {
	c, err := runtime.AdoptContext(context, device)
	if err != nil {
		return nil, fault.Invalid("adopting a context: %w", err)
	}
	return newDevice(c)
}

// Handles returns the device's cl_context and cl_device_id, borrowed.
func (d *Device) Handles() (context, device uintptr) { return d.exec.Context.Handles() }

// AdoptQueue returns a Queue for an in-order cl_command_queue of the device's context. Work that waits
// for a host task or an outside event reaches that queue only when it can run.
func (d *Device) AdoptQueue(handle uintptr) (*Queue, error) {
	return (&Queue{device: d}).attach(func() (*runtime.Queue, error) {
		q, err := d.exec.Context.AdoptQueue(handle)
		if err != nil {
			return nil, fault.Invalid("adopting a queue: %w", err)
		}
		return q, nil
	})
}

// Handle returns the queue's cl_command_queue, borrowed.
func (q *Queue) Handle() uintptr { return q.exec.Handle() }

// AdoptMemory returns a pointer to the start of a cl_mem of the device's context, which is a whole buffer.
// One that the device already knows is the same allocation again, and keeps its options.
func AdoptMemory[T any](d *Device, handle uintptr, opts ...AllocOption) (Ptr[T], error) {
	a, err := describe[T](d, 0, opts)
	if err == nil {
		a, err = a.Adopt(handle)
	}
	if err != nil {
		return Ptr[T]{}, err
	}
	return Ptr[T]{pointer{allocation: a}}, nil
}

// Handle returns the cl_mem of p's allocation, borrowed, and p's offset in it in bytes.
func (p Ptr[T]) Handle() (handle uintptr, offset int64, err error) {
	if err := p.at.holds(0); err != nil {
		return 0, 0, err
	}
	handle, err = p.at.allocation.Handle()
	return handle, p.at.offset, err
}

// AdoptEvent returns an Event for a cl_event of any context. A goroutine waits until it happens.
func (d *Device) AdoptEvent(handle uintptr) (Event, error) {
	event, err := runtime.AdoptEvent(handle)
	if err != nil {
		return Event{}, fault.Invalid("adopting an event: %w", err)
	}
	return Event{exec: d.exec.AdoptEvent(event)}, nil
}

// EventHandle returns a cl_event of the device's context that happens, or fails, when e does.
// The caller must release it.
func (d *Device) EventHandle(e Event) (handle uintptr, err error) {
	if e.node != nil {
		return 0, e.node.fault(fault.Invalid("it was recorded, and so has no event"))
	}
	return d.exec.EventHandle(e.exec)
}
