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

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/quirk"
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
	exec    *exec.Device
	builder *program.Builder
}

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

// OpenDescribed is [Open] among devices that are not here, as [Devices] described them on another machine. Such a
// device needs no driver. It builds programs, records graphs and finalizes them, for [Executable.Bundle]; it runs nothing.
//
// It needs clang to read every kernel that is launched, and refuses source that tests a macro which only the driver knows.
func OpenDescribed(devices []DeviceInfo, selector string) (*Device, error) {
	info, err := choose(devices, selector)
	if err != nil {
		return nil, err
	}
	if min(info.MaxGroup, info.MaxLocal[0], info.MaxLocal[1], info.MaxLocal[2], info.MaxAllocBytes, info.ParamBytes) < 1 {
		return nil, fault.Invalid("the description of %q lacks its limits", info.Name)
	}
	// An older description lacks these.
	info.NonUniform = info.NonUniform || strings.HasPrefix(info.Version, "OpenCL 2.")
	info.Quirks = lo.Union(info.Quirks, quirk.Find(info.Target, info.Platform, info.Driver))
	d, err := newDevice(&runtime.Context{Device: info})
	if err == nil {
		d.exec.Described = true
	}
	return d, err
}

func newDevice(c *runtime.Context) (*Device, error) {
	d, err := exec.NewDevice(c)
	if err != nil {
		return nil, err
	}
	return &Device{d, &program.Builder{Device: d}}, nil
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
		return DeviceInfo{}, fault.Invalid("no device matches %q; the devices are %s", selector, strings.Join(names, ", "))
	}
	rank := func(d DeviceInfo) []int64 {
		return []int64{lo.Ternary[int64](d.GPU, 1, 0), d.ComputeUnits, d.MemoryBytes}
	}
	return slices.MaxFunc(matches, func(a, b DeviceInfo) int { return slices.Compare(rank(a), rank(b)) }), nil
}

// Info describes the device.
func (d *Device) Info() DeviceInfo { return d.exec.Info() }

// Allocated returns the bytes of device memory in use. Internal memory counts only once a launch needs it.
func (d *Device) Allocated() int64 { return d.exec.Allocated() }

// Wait waits for all that has been submitted to the device's queues. It returns a failure that no other wait has.
// In one of the device's host tasks it is an error, as are the waits of Close, Read and Write.
func (d *Device) Wait(ctx context.Context) error { return d.exec.Wait(ctx) }

// Close waits for all that has been submitted, and releases all that was made on the device.
func (d *Device) Close() error { return d.exec.Close() }
