package runtime

import (
	"errors"
	goruntime "runtime"

	"github.com/fusec/fusec/internal/cl"
)

// Objects made by other code are adopted by their handles. Each is retained, and released as if it had been made here.

// AdoptContext returns a context for one device of a cl_context.
func AdoptContext(context, device uintptr) (*Context, error) {
	if err := cl.Load(); err != nil {
		return nil, err
	}
	d, err := describe(cl.Handle(device))
	if err == nil {
		err = cl.RetainContext.Call(context)
	}
	if err != nil {
		return nil, err
	}
	return &Context{Device: d, handle: cl.Handle(context), programs: map[programKey]*Program{}}, nil
}

// AdoptQueue returns a queue for a cl_command_queue of this context and device that runs in order.
func (c *Context) AdoptQueue(handle uintptr) (*Queue, error) {
	q := about(cl.GetCommandQueueInfo, cl.Handle(handle))
	context, device, properties := q.number(cl.QueueContext), q.number(cl.QueueDevice), q.number(cl.QueueProperties)
	switch {
	case q.err != nil:
		return nil, q.err
	case cl.Handle(context) != c.handle || cl.Handle(device) != c.Device.id || properties&cl.QueueOutOfOrder != 0:
		return nil, errors.New("the queue is of another context or device, or runs out of order")
	}
	return &Queue{cl.Handle(handle), properties&cl.QueueProfiling != 0}, cl.RetainCommandQueue.Call(handle)
}

// AdoptMemory returns the memory and size of a cl_mem of this context that is a whole buffer.
func (c *Context) AdoptMemory(handle uintptr) (*Memory, int64, error) {
	q := about(cl.GetMemObjectInfo, cl.Handle(handle))
	context, kind, parent, size := q.number(cl.MemContext), q.number(cl.MemType), q.number(cl.MemAssociatedMemObject), q.number(cl.MemSize)
	switch {
	case q.err != nil:
		return nil, 0, q.err
	case cl.Handle(context) != c.handle || kind != cl.MemObjectBuffer || parent != 0:
		return nil, 0, errors.New("the memory is of another context, or is an image or a sub-buffer")
	case q.number(cl.MemHostPtr)%128 != 0:
		return nil, 0, errors.New("the host memory behind it is not aligned to 128 bytes, as a driver's own is")
	}
	return &Memory{handle: cl.Handle(handle)}, size, cl.RetainMemObject.Call(handle)
}

// AdoptEvent returns the event for a cl_event.
func AdoptEvent(handle uintptr) (*Event, error) {
	if err := cl.RetainEvent.Call(handle); err != nil {
		return nil, err
	}
	return newEvent(cl.Handle(handle), nil), nil
}

// NewUserEvent returns an event that happens, or fails, when finish is called.
func (c *Context) NewUserEvent() (_ *Event, finish func(failed bool), _ error) {
	handle, err := cl.CreateUserEvent.Create(uintptr(c.handle))
	if err != nil {
		return nil, nil, err
	}
	e := newEvent(handle, nil)
	return e, func(failed bool) {
		defer goruntime.KeepAlive(e)
		var status int32
		if failed {
			status = -1
		}
		_ = cl.SetUserEventStatus.Call(uintptr(handle), uintptr(status)) // it fails only if called twice
	}, nil
}

// Handles returns the cl_context and the cl_device_id.
func (c *Context) Handles() (context, device uintptr) { return uintptr(c.handle), uintptr(c.Device.id) }

// Handle returns the cl_command_queue.
func (q *Queue) Handle() uintptr { return uintptr(q.handle) }

// Handle returns the cl_mem.
func (m *Memory) Handle() uintptr { return uintptr(m.handle) }

// Retain returns the cl_event, with a reference that the caller must release.
func (e *Event) Retain() (uintptr, error) {
	defer goruntime.KeepAlive(e)
	return uintptr(e.handle), cl.RetainEvent.Call(uintptr(e.handle))
}
