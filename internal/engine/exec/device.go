// Package exec binds a [plan.Plan] to memory and values, and runs it. It owns all that a driver holds for a device.
//
// [Device.Load] has the driver build a Plan's programs, [Loaded.Bind] gives it allocations and values, and
// [Queue.Run] runs the [Binding], as often as the caller likes.
package exec

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/runtime"
)

// A Device is an open device, which owns all that is made on it.
type Device struct {
	Context *runtime.Context
	// Service is the queue for the host's accesses, but for reads, which have one of their own so that they can overlap writes.
	Service, downloads *runtime.Queue
	// Described is set if there is no driver behind the context.
	Described bool
	// idleLimit is a limit on work-groups that the driver gives and does not keep to, or 0.
	idleLimit func() int64
	// running counts the goroutines that Close waits for.
	running sync.WaitGroup

	// The lock guards the rest, and the state of the device's memory, queues, graphs and executables.
	sync.Mutex
	closed      bool
	workers     map[context.Context]context.CancelFunc
	owned       map[Resource]bool
	held        map[Resource]int // by submissions that have yet to reach the driver
	queues      map[*Queue]bool
	adopted     map[uintptr]*Allocation // by cl_mem
	exposed     []*Allocation           // those whose addresses have been given out; replaced, never changed
	placeholder *Allocation             // stands in a list of those that would be empty
	mailboxes   []*mailbox              // those that no loop is using
	allocated   int64
	serial      int
}

// A Resource holds something of the driver's until it, or its device, is closed.
type Resource interface {
	// Release is for the device to call; others [Device.Drop] the resource.
	Release()
}

// ErrDescribed is the error of all that needs a driver, on a device that has none.
var ErrDescribed = fmt.Errorf("%w: the device is only described, so it has no memory, and runs nothing", fault.ErrInvalid)

// NewDevice returns the device of a context, which it closes if it fails.
func NewDevice(c *runtime.Context) (*Device, error) {
	service, err := c.NewQueue(false)
	if err != nil {
		c.Close()
		return nil, err
	}
	downloads, err := c.NewQueue(false)
	if err != nil {
		service.Release()
		c.Close()
		return nil, err
	}
	d := &Device{
		Context: c, Service: service, downloads: downloads,
		owned: map[Resource]bool{}, held: map[Resource]int{}, queues: map[*Queue]bool{}, adopted: map[uintptr]*Allocation{},
	}
	d.idleLimit = sync.OnceValue(d.findIdleLimit)
	return d, nil
}

// Info describes the device.
func (d *Device) Info() runtime.Device { return d.Context.Device }

// Describe returns what planning needs to know of a device.
func Describe(info runtime.Device) plan.Device {
	return plan.Device{
		Target: info.Target, Platform: info.Platform, Version: info.Version, Driver: info.Driver,
		MemoryBytes: info.MemoryBytes, MaxAllocBytes: info.MaxAllocBytes,
	}
}

// Go starts some work, which stop and Close cancel, and Close waits for. The device is locked, and open.
func (d *Device) Go(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	if d.workers == nil {
		d.workers = map[context.Context]context.CancelFunc{}
	}
	d.workers[ctx] = cancel
	d.running.Go(func() {
		work(ctx)
		d.Lock()
		defer d.Unlock()
		delete(d.workers, ctx)
	})
	return cancel
}

// Serial returns a number that nothing else on the device has.
func (d *Device) Serial() (n int, _ error) {
	err := d.Locked(func() error {
		d.serial++
		n = d.serial
		return nil
	})
	return n, err
}

// Allocated returns the bytes of device memory in use. Internal memory counts only once a launch needs it.
func (d *Device) Allocated() int64 {
	d.Lock()
	defer d.Unlock()
	return d.allocated
}

// Locked calls f with the lock held, unless the device is closed.
func (d *Device) Locked(f func() error) error {
	d.Lock()
	defer d.Unlock()
	if d.closed {
		return fault.Closed("the device")
	}
	return f()
}

// Adopt makes a resource the device's; if the device has been closed, it releases it.
func (d *Device) Adopt(r Resource) error {
	err := d.Locked(func() error {
		d.owned[r] = true
		return nil
	})
	if err != nil {
		r.Release()
	}
	return err
}

// Own is Adopt for a device that is locked.
func (d *Device) Own(r Resource) { d.owned[r] = true }

// Owns reports whether a resource is the device's, and has not been dropped. The device is locked.
func (d *Device) Owns(r Resource) bool { return d.owned[r] }

// Drop gives a resource up, if it has not been. It is released once no submission holds it. The device is locked.
func (d *Device) Drop(r Resource) {
	if !d.owned[r] {
		return
	}
	delete(d.owned, r)
	if d.held[r] == 0 {
		r.Release()
	}
}

// hold keeps resources from being released until a submission has reached the driver. The device is locked.
func (d *Device) hold(until *Completion, resources []Resource) {
	release := d.retain(resources)
	go func() {
		<-until.issued
		release()
	}()
}

// retain keeps resources from being released, and the device from closing, until release is called. The device is locked, but
// not then.
func (d *Device) retain(resources []Resource) (release func()) {
	for _, r := range resources {
		d.held[r]++
	}
	d.running.Add(1)
	return func() {
		defer d.running.Done()
		d.Lock()
		defer d.Unlock()
		for _, r := range resources {
			d.held[r]--
			if d.held[r] > 0 {
				continue
			}
			delete(d.held, r)
			if !d.owned[r] {
				r.Release()
			}
		}
	}
}

// Wait waits for all that has been submitted to the device's queues. It returns a failure that no other wait has.
// In one of the device's host tasks it is an error, as are the waits of Close, Read and Write.
func (d *Device) Wait(ctx context.Context) error {
	queues, open := d.backlog()
	end, err := beginWait(ctx, open...)
	if err != nil {
		return err
	}
	defer end()
	for _, q := range queues {
		err = errors.Join(err, q.Wait(ctx))
	}
	return err
}

// backlog returns the device's queues, and their submissions that may not have reached the driver.
func (d *Device) backlog() (queues []*Queue, open []*Completion) {
	d.Lock()
	defer d.Unlock()
	for q := range d.queues {
		queues, open = append(queues, q), append(open, q.open.list...)
	}
	return queues, open
}

func (d *Device) shut() error {
	d.closed = true
	for _, cancel := range d.workers {
		cancel()
	}
	return nil
}

// Close waits for all that has been submitted, and releases all that was made on the device.
func (d *Device) Close() error {
	_, open := d.backlog()
	if err := MayWait(open...); err != nil {
		return err
	}
	err := d.Wait(context.Background()) // while host tasks can still use the device
	if d.Locked(d.shut) != nil {
		return err
	}
	err = errors.Join(err, d.Wait(context.Background()))
	d.running.Wait()
	d.Lock()
	defer d.Unlock()
	for r := range d.owned {
		d.Drop(r)
	}
	d.Service.Release()
	d.downloads.Release()
	d.Context.Close()
	return err
}
