package runtime

import (
	"fmt"
	goruntime "runtime"
	"slices"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/ir"
)

// A Queue runs commands in order. It is safe for concurrent use.
type Queue struct {
	handle    cl.Handle
	profiling bool
}

// NewQueue returns a queue, which the caller must Release. With profiling, its events have a Profile.
func (c *Context) NewQueue(profiling bool) (*Queue, error) {
	if c.handle == 0 {
		return &Queue{}, nil
	}
	var properties uintptr
	if profiling {
		properties = cl.QueueProfiling
	}
	handle, err := cl.CreateCommandQueue.Create(uintptr(c.handle), uintptr(c.Device.id), properties)
	if err != nil {
		return nil, err
	}
	return &Queue{handle, profiling}, nil
}

// Release frees the queue once its commands have finished.
func (q *Queue) Release() { cl.ReleaseCommandQueue.Release(q.handle) }

// Finish waits for all the commands in the queue.
func (q *Queue) Finish() error { return cl.Finish.Call(uintptr(q.handle)) }

// A Place is a byte of some memory.
type Place struct {
	Memory *Memory
	Offset int64
}

// Read copies from the device, and waits for that.
func (q *Queue) Read(to []byte, from Place) error { return q.transfer(cl.EnqueueReadBuffer, from, to) }

// StartRead enqueues a copy from the device to some bytes of mapped memory, and returns the event of its end.
func (q *Queue) StartRead(to []byte, from Place) (*Event, error) {
	var done cl.Handle
	err := cl.EnqueueReadBuffer.Call(uintptr(q.handle), uintptr(from.Memory.handle), 0, uintptr(from.Offset), uintptr(len(to)),
		uintptr(unsafe.Pointer(unsafe.SliceData(to))), 0, 0, uintptr(unsafe.Pointer(&done)))
	if err != nil {
		return nil, err
	}
	return newEvent(done, q), cl.Flush.Call(uintptr(q.handle))
}

// Write copies to the device, and waits for that.
func (q *Queue) Write(to Place, from []byte) error {
	return q.transfer(cl.EnqueueWriteBuffer, to, from)
}

func (q *Queue) transfer(f *cl.Function, p Place, host []byte) error {
	if len(host) == 0 {
		return nil
	}
	const blocking = 1
	err := f.Call(uintptr(q.handle), uintptr(p.Memory.handle), blocking, uintptr(p.Offset), uintptr(len(host)), uintptr(unsafe.Pointer(&host[0])), 0, 0, 0)
	if err != nil {
		return err
	}
	return q.Finish() // a blocking write may return as soon as the host's bytes have been taken
}

// A Step is a launch of Kernel over Range; or else a fill of Size bytes at To with Pattern; or else a copy.
type Step struct {
	// Label names the step in errors.
	Label    string
	Kernel   *Kernel
	Args     []Arg
	Range    ir.Range
	To, From Place
	Size     int64
	Pattern  []byte
}

// Run enqueues the steps, to start after the given events, and returns the event of their end.
func (q *Queue) Run(steps []Step, after ...*Event) (*Event, error) {
	var last cl.Handle
	var timed []timedStep
	after = slices.DeleteFunc(slices.Clone(after), func(e *Event) bool { return e.queue == q })
	if len(after) > 0 || len(steps) == 0 {
		if err := q.marker(after, &last); err != nil {
			return nil, err
		}
		if len(steps) > 0 {
			cl.ReleaseEvent.Release(last)
		}
	}
	for i := range steps {
		var event *cl.Handle
		if i == len(steps)-1 || q.profiling {
			event = &last
		}
		if err := q.enqueue(&steps[i], event); err != nil {
			return nil, fmt.Errorf("%s: %w", steps[i].Label, err)
		}
		if q.profiling {
			timed = append(timed, timedStep{steps[i].Label, newEvent(last, q)})
		}
	}
	if timed != nil {
		return &Event{handle: last, queue: q, timed: timed}, cl.Flush.Call(uintptr(q.handle))
	}
	return newEvent(last, q), cl.Flush.Call(uintptr(q.handle))
}

func (q *Queue) marker(after []*Event, event *cl.Handle) error {
	defer goruntime.KeepAlive(after)
	var handles []cl.Handle
	for _, e := range after {
		handles = append(handles, e.handle)
	}
	return cl.EnqueueMarker.Call(uintptr(q.handle), uintptr(len(handles)), uintptr(unsafe.Pointer(unsafe.SliceData(handles))), uintptr(unsafe.Pointer(event)))
}

func (q *Queue) enqueue(s *Step, event *cl.Handle) error {
	switch r := &s.Range; {
	case s.Kernel != nil:
		if err := s.Kernel.Set(s.Args); err != nil {
			return err
		}
		var local *[3]int64
		if r.GroupSize() > 0 {
			local = &r.Local
		}
		return cl.EnqueueNDRangeKernel.Call(uintptr(q.handle), uintptr(s.Kernel.handle), uintptr(r.Dims),
			uintptr(unsafe.Pointer(&r.Offset)), uintptr(unsafe.Pointer(&r.Global)), uintptr(unsafe.Pointer(local)), 0, 0, uintptr(unsafe.Pointer(event)))
	case s.Pattern != nil:
		return cl.EnqueueFillBuffer.Call(uintptr(q.handle), uintptr(s.To.Memory.handle), uintptr(unsafe.Pointer(&s.Pattern[0])),
			uintptr(len(s.Pattern)), uintptr(s.To.Offset), uintptr(s.Size), 0, 0, uintptr(unsafe.Pointer(event)))
	}
	return cl.EnqueueCopyBuffer.Call(uintptr(q.handle), uintptr(s.From.Memory.handle), uintptr(s.To.Memory.handle),
		uintptr(s.From.Offset), uintptr(s.To.Offset), uintptr(s.Size), 0, 0, uintptr(unsafe.Pointer(event)))
}
