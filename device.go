package fusec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	macros  macroCache

	// mu guards the rest, and the state of the device's memory, queues and executables.
	mu        sync.Mutex
	closed    bool
	owned     map[resource]bool
	pending   map[*Queue]*runtime.Event // the last submission to each queue
	allocated int64
	serial    int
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
	d := &Device{owned: map[resource]bool{}, pending: map[*Queue]*runtime.Event{}}
	if d.context, err = info.Open(); err != nil {
		return nil, err
	}
	if d.service, err = d.context.NewQueue(); err != nil {
		d.context.Close()
		return nil, err
	}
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

// drop releases a resource, if it has not been.
func (d *Device) drop(r resource) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.owned[r] {
		delete(d.owned, r)
		r.release()
	}
}

// Wait waits for all that has been submitted to the device's queues.
func (d *Device) Wait(ctx context.Context) error {
	d.mu.Lock()
	pending := maps.Clone(d.pending)
	d.mu.Unlock()
	for _, event := range pending {
		if err := event.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close waits for all that has been submitted, and releases all that was made on the device.
func (d *Device) Close() error {
	d.mu.Lock()
	wasClosed := d.closed
	d.closed = true
	d.mu.Unlock()
	if wasClosed {
		return nil
	}
	err := d.Wait(context.Background())
	d.mu.Lock()
	defer d.mu.Unlock()
	for r := range d.owned {
		r.release()
	}
	clear(d.owned)
	clear(d.pending)
	d.service.Release()
	d.context.Close()
	return err
}
