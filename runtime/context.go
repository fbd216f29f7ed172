package runtime

import (
	"sync"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/internal/quirk"
)

// A Context is an open device. It is safe for concurrent use. One that has only its Device set has no driver
// behind it: it gives queues, and all else fails.
type Context struct {
	Device Device
	handle cl.Handle

	mu       sync.Mutex
	programs map[programKey]*Program
	idle     []*Program // those that nobody holds, oldest first
	closed   bool
}

// Open makes a context for the device.
func (d Device) Open() (*Context, error) {
	defer cl.GuardSignals()()
	if quirk.CallsAlone.Of(d.Target) {
		cl.Serialize()
	}
	handle, err := cl.CreateContext.Create(0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0)
	if err != nil {
		return nil, err
	}
	return &Context{Device: d, handle: handle, programs: map[programKey]*Program{}}, nil
}

// Close releases the context. The driver keeps it until all that was made in it has been released too.
func (c *Context) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.closed = true; len(c.idle) > 0; {
		c.evict(0)
	}
	cl.ReleaseContext.Release(c.handle)
}
