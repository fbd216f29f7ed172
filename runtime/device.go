// Package runtime is a thin layer over OpenCL: devices, memory, programs, queues, and the replay of a
// list of steps. It decides nothing, and checks only what the driver does.
package runtime

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
)

// A Status is an OpenCL error code, which prints as its name. Errors of the driver wrap one.
type Status = cl.Status

// A Device is one device of one platform.
type Device struct {
	ir.Target
	Platform string `json:"platform"`
	Version  string `json:"version"`
	Driver   string `json:"driver"`
	// MemoryBytes is the size of global memory, and MaxAllocBytes that of the largest allocation.
	MemoryBytes   int64    `json:"memory_bytes"`
	MaxAllocBytes int64    `json:"max_alloc_bytes"`
	Extensions    []string `json:"extensions"`
	// SVM is set if the device has shared virtual memory.
	SVM bool `json:"svm"`
	// SPIRV is set if the driver builds SPIR-V modules.
	SPIRV bool `json:"spirv"`
	// Usual is set if the device is little-endian with 64-bit addresses, as the front end takes it to be.
	Usual bool `json:"usual"`
	// NoLong is set for a device of the embedded profile that lacks 64-bit integers.
	NoLong bool `json:"no_long"`
	// NonUniform is set if the last work-groups of a launch may be smaller than the rest, from OpenCL C 2.0 on.
	NonUniform bool `json:"non_uniform"`

	id cl.Handle
}

// An inquiry asks about one object, and keeps the first error.
type inquiry struct {
	function *cl.Function
	object   []uintptr
	err      error
}

func ask[T any](q *inquiry, name uintptr) []T {
	answer, err := cl.Query[T](q.function, append(slices.Clip(q.object), name)...)
	if q.err == nil {
		q.err = err
	}
	return answer
}

func (q *inquiry) text(name uintptr) string {
	return strings.Trim(string(ask[byte](q, name)), "\x00 \n")
}

func about(function *cl.Function, object cl.Handle) *inquiry {
	return &inquiry{function: function, object: []uintptr{uintptr(object)}}
}

// number returns an unsigned answer of any width.
func (q *inquiry) number(name uintptr) (n int64) {
	for _, b := range slices.Backward(ask[byte](q, name)) {
		n = n<<8 | int64(b)
	}
	return n
}

func (q *inquiry) sizes(name uintptr) (sizes [3]int64) {
	copy(sizes[:], ask[int64](q, name))
	return sizes
}

// handles calls one of the two functions that list objects.
func handles(list func(count uintptr, into *cl.Handle, found *uint32) error, none cl.Status) ([]cl.Handle, error) {
	var count uint32
	if err := list(0, nil, &count); errors.Is(err, none) || err == nil && count == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	all := make([]cl.Handle, count)
	return all, list(uintptr(count), &all[0], nil)
}

// Devices lists the devices of every platform. A platform that fails is left out, unless all do.
func Devices() ([]Device, error) {
	if err := cl.Load(); err != nil {
		return nil, err
	}
	defer cl.GuardSignals()()
	platforms, err := handles(func(count uintptr, into *cl.Handle, found *uint32) error {
		return cl.GetPlatformIDs.Call(count, uintptr(unsafe.Pointer(into)), uintptr(unsafe.Pointer(found)))
	}, cl.PlatformNotFound)
	var devices []Device
	for _, platform := range platforms {
		ids, failure := handles(func(count uintptr, into *cl.Handle, found *uint32) error {
			return cl.GetDeviceIDs.Call(uintptr(platform), cl.DeviceTypeAll, count, uintptr(unsafe.Pointer(into)), uintptr(unsafe.Pointer(found)))
		}, cl.DeviceNotFound)
		for i := 0; failure == nil && i < len(ids); i++ {
			var d Device
			d, failure = describe(ids[i])
			if failure == nil {
				devices = append(devices, d)
			}
		}
		err = errors.Join(err, failure)
	}
	if len(devices) > 0 {
		return devices, nil
	}
	return nil, err
}

func describe(id cl.Handle) (Device, error) {
	q := about(cl.GetDeviceInfo, id)
	p := about(cl.GetPlatformInfo, cl.Handle(q.number(cl.DevicePlatform)))
	kind := q.number(cl.DeviceType) & (cl.DeviceTypeGPU | cl.DeviceTypeCPU)
	d := Device{
		Target: ir.Target{
			Name: q.text(cl.DeviceName), GPU: kind == cl.DeviceTypeGPU, CPU: kind == cl.DeviceTypeCPU,
			ComputeUnits: q.number(cl.DeviceMaxComputeUnits),
			MaxGroup:     q.number(cl.DeviceMaxWorkGroupSize), MaxLocal: q.sizes(cl.DeviceMaxWorkItemSizes),
			LocalBytes: q.number(cl.DeviceLocalMemSize), ConstantBytes: q.number(cl.DeviceMaxConstantBufferSize),
			ParamBytes: q.number(cl.DeviceMaxParameterSize), FlushesDenormals: q.number(cl.DeviceSingleFPConfig)&cl.FPDenorm == 0,
		},
		Platform: p.text(cl.PlatformName), Version: q.text(cl.DeviceVersion), Driver: q.text(cl.DriverVersion),
		MemoryBytes: q.number(cl.DeviceGlobalMemSize), MaxAllocBytes: q.number(cl.DeviceMaxMemAllocSize),
		Extensions: strings.Fields(q.text(cl.DeviceExtensions)),
		Usual:      q.number(cl.DeviceAddressBits) == 64 && q.number(cl.DeviceEndianLittle) != 0,
		id:         id,
	}
	newer := about(cl.GetDeviceInfo, id) // a device before OpenCL 2.0 refuses this
	d.SVM = newer.number(cl.DeviceSVMCapabilities) != 0 && cl.SVMAlloc.Present()
	d.SPIRV = strings.Contains(newer.text(cl.DeviceILVersion), "SPIR-V") && cl.CreateProgramWithIL.Present()
	d.NonUniform = strings.HasPrefix(d.Version, "OpenCL 2.") || newer.number(cl.DeviceNonUniformWorkGroupSupport) != 0
	d.NoLong = q.text(cl.DeviceProfile) == "EMBEDDED_PROFILE" && !slices.Contains(d.Extensions, "cles_khr_int64")
	d.Quirks = quirk.Find(d.Target, d.Platform, d.Driver)
	d.ConstantArgs = q.number(cl.DeviceMaxConstantArgs)
	if q.number(cl.DeviceSingleFPConfig)&cl.FPFMA != 0 {
		d.FMA = append(d.FMA, ir.F32)
	}
	d.ExactDivision = q.number(cl.DeviceSingleFPConfig)&cl.FPExactDivision != 0
	if slices.Contains(d.Extensions, "cl_khr_fp64") { // which requires it
		d.FMA = append(d.FMA, ir.F64)
	}
	return d, errors.Join(p.err, q.err)
}
