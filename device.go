package fusec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/fusec/fusec/runtime"
)

// DeviceInfo describes a device. Its Target is what the passes need to know.
type DeviceInfo = runtime.Device

// Devices lists the devices of all platforms.
func Devices() ([]DeviceInfo, error) {
	devices, err := runtime.Devices()
	if err == nil && len(devices) == 0 {
		err = errors.New("install a driver, such as pocl-opencl-icd on Debian and Ubuntu")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDevice, err)
	}
	return devices, nil
}

// A Device is an open device, which owns all that is made on it.
type Device struct {
	context *runtime.Context
	// service is the queue for transfers to and from the host.
	service *runtime.Queue
	// described is set if there is no driver behind the context.
	described bool
	overloads overloadCache
	macros    macroCache
	// idleLimit is a limit on work-groups that the driver gives and does not keep to, or 0.
	idleLimit func() int64
	holding   sync.WaitGroup

	// mu guards the rest, and the state of the device's memory, queues and executables.
	mu          sync.Mutex
	closed      bool
	owned       map[resource]bool
	held        map[resource]int // by submissions that have yet to reach the driver
	queues      map[*Queue]bool
	adopted     map[uintptr]*allocation // by cl_mem
	exposed     []*allocation           // those whose addresses have been given out; replaced, never changed
	placeholder *allocation             // stands in a list of those that would be empty
	allocated   int64
	serial      int
}

// A resource holds something of the driver's until it, or its device, is closed.
type resource interface{ release() }

// Open opens the device that selector names: an index into [Devices], "gpu", "cpu", or part of the name
// of a device or its platform. If it is "", the variable FUSEC_DEVICE is used; if that is too, the
// best GPU of any platform, or else a CPU.
func Open(selector string) (*Device, error) {
	devices, err := Devices()
	if err != nil {
		return nil, err
	}
	info, err := choose(devices, cmp.Or(selector, os.Getenv("FUSEC_DEVICE")))
	if err != nil {
		return nil, err
	}
	c, err := info.Open()
	if err != nil {
		return nil, err
	}
	return newDevice(c)
}

func newDevice(c *runtime.Context) (*Device, error) {
	service, err := c.NewQueue(false)
	if err != nil {
		c.Close()
		return nil, err
	}
	d := &Device{
		context: c, service: service,
		owned: map[resource]bool{}, held: map[resource]int{}, queues: map[*Queue]bool{}, adopted: map[uintptr]*allocation{},
	}
	d.idleLimit = sync.OnceValue(d.findIdleLimit)
	return d, nil
}

func choose(devices []DeviceInfo, selector string) (DeviceInfo, error) {
	text := strings.ToLower(strings.TrimSpace(selector))
	if i, err := strconv.Atoi(text); err == nil && i >= 0 && i < len(devices) {
		return devices[i], nil
	} else if err == nil && len(text) < 3 { // a longer number may be a model's
		text = "\x00"
	}
	matches := lo.Filter(devices, func(d DeviceInfo, _ int) bool {
		if text == "gpu" || text == "cpu" {
			return text == "gpu" && d.GPU || text == "cpu" && d.CPU
		}
		return strings.Contains(strings.ToLower(d.Name), text) || strings.Contains(strings.ToLower(d.Platform), text)
	})
	if len(matches) == 0 {
		names := lo.Map(devices, func(d DeviceInfo, i int) string { return fmt.Sprintf("%d: %s", i, d.Name) })
		return DeviceInfo{}, invalid("no device matches %q; the devices are %s", selector, strings.Join(names, ", "))
	}
	rank := func(d DeviceInfo) []int64 {
		return []int64{lo.Ternary[int64](d.GPU, 1, 0), d.ComputeUnits, d.MemoryBytes}
	}
	return slices.MaxFunc(matches, func(a, b DeviceInfo) int { return slices.Compare(rank(a), rank(b)) }), nil
}

// Info describes the device.
func (d *Device) Info() DeviceInfo { return d.context.Device }

// Allocated returns the bytes of device memory in use. Internal memory counts only once a launch needs it.
func (d *Device) Allocated() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.allocated
}

// locked calls f with the lock held, unless the device is closed.
func (d *Device) locked(f func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return closed("the device")
	}
	return f()
}

// adopt makes a resource the device's; if the device has been closed, it releases it.
func (d *Device) adopt(r resource) error {
	err := d.locked(func() error {
		d.owned[r] = true
		return nil
	})
	if err != nil {
		r.release()
	}
	return err
}

// drop gives a resource up, if it has not been. It is released once no submission holds it. The device is locked.
func (d *Device) drop(r resource) {
	if d.owned[r] {
		if delete(d.owned, r); d.held[r] == 0 {
			r.release()
		}
	}
}

// hold keeps resources from being released until a submission has reached the driver. The device is locked.
func (d *Device) hold(until *completion, resources []resource) {
	for _, r := range resources {
		d.held[r]++
	}
	d.holding.Go(func() {
		<-until.issued
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, r := range resources {
			if d.held[r]--; d.held[r] == 0 {
				if delete(d.held, r); !d.owned[r] {
					r.release()
				}
			}
		}
	})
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
		err = errors.Join(err, q.drain(ctx))
	}
	return err
}

// backlog returns the device's queues, and their submissions that may not have reached the driver.
func (d *Device) backlog() (queues []*Queue, open []*completion) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for q := range d.queues {
		queues, open = append(queues, q), append(open, q.open.list...)
	}
	return queues, open
}

// Close waits for all that has been submitted, and releases all that was made on the device.
func (d *Device) Close() error {
	_, open := d.backlog()
	if err := mayWait(open...); err != nil {
		return err
	}
	err := d.Wait(context.Background()) // while host tasks can still use the device
	if d.locked(func() error { d.closed = true; return nil }) != nil {
		return err
	}
	err = errors.Join(err, d.Wait(context.Background()))
	d.holding.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	for r := range d.owned {
		d.drop(r)
	}
	d.service.Release()
	d.context.Close()
	return err
}
