// Package cl binds the OpenCL calls that fusec uses. It opens the system's loader at run time, so it needs no cgo.
package cl

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A Handle is any OpenCL object.
type Handle uintptr

// A Function is an entry point of the loader.
type Function struct {
	name    string
	address uintptr
}

var functions []*Function

func function(name string) *Function {
	functions = append(functions, &Function{name: name})
	return functions[len(functions)-1]
}

// The entry points.
var (
	GetPlatformIDs          = function("clGetPlatformIDs")
	GetPlatformInfo         = function("clGetPlatformInfo")
	GetDeviceIDs            = function("clGetDeviceIDs")
	GetDeviceInfo           = function("clGetDeviceInfo")
	CreateContext           = function("clCreateContext")
	ReleaseContext          = function("clReleaseContext")
	CreateCommandQueue      = function("clCreateCommandQueue")
	ReleaseCommandQueue     = function("clReleaseCommandQueue")
	CreateBuffer            = function("clCreateBuffer")
	ReleaseMemObject        = function("clReleaseMemObject")
	CreateProgramWithSource = function("clCreateProgramWithSource")
	CreateProgramWithBinary = function("clCreateProgramWithBinary")
	BuildProgram            = function("clBuildProgram")
	CompileProgram          = function("clCompileProgram")
	LinkProgram             = function("clLinkProgram")
	GetProgramInfo          = function("clGetProgramInfo")
	GetProgramBuildInfo     = function("clGetProgramBuildInfo")
	ReleaseProgram          = function("clReleaseProgram")
	CreateKernel            = function("clCreateKernel")
	GetKernelInfo           = function("clGetKernelInfo")
	GetKernelArgInfo        = function("clGetKernelArgInfo")
	GetKernelWorkGroupInfo  = function("clGetKernelWorkGroupInfo")
	SetKernelArg            = function("clSetKernelArg")
	ReleaseKernel           = function("clReleaseKernel")
	EnqueueNDRangeKernel    = function("clEnqueueNDRangeKernel")
	EnqueueReadBuffer       = function("clEnqueueReadBuffer")
	EnqueueWriteBuffer      = function("clEnqueueWriteBuffer")
	EnqueueCopyBuffer       = function("clEnqueueCopyBuffer")
	EnqueueFillBuffer       = function("clEnqueueFillBuffer")
	EnqueueMarker           = function("clEnqueueMarkerWithWaitList")
	Flush                   = function("clFlush")
	Finish                  = function("clFinish")
	WaitForEvents           = function("clWaitForEvents")
	ReleaseEvent            = function("clReleaseEvent")
	RetainContext           = function("clRetainContext")
	RetainCommandQueue      = function("clRetainCommandQueue")
	RetainMemObject         = function("clRetainMemObject")
	RetainEvent             = function("clRetainEvent")
	GetCommandQueueInfo     = function("clGetCommandQueueInfo")
	GetMemObjectInfo        = function("clGetMemObjectInfo")
	GetEventInfo            = function("clGetEventInfo")
	GetEventProfilingInfo   = function("clGetEventProfilingInfo")
	CreateUserEvent         = function("clCreateUserEvent")
	SetUserEventStatus      = function("clSetUserEventStatus")
	EnqueueMapBuffer        = function("clEnqueueMapBuffer")
	EnqueueUnmapMemObject   = function("clEnqueueUnmapMemObject")
	CreateImage             = function("clCreateImage")
	EnqueueReadImage        = function("clEnqueueReadImage")
	EnqueueWriteImage       = function("clEnqueueWriteImage")
	CreateSampler           = function("clCreateSampler")
	ReleaseSampler          = function("clReleaseSampler")
)

// Entry points of OpenCL 2.0 and 2.1, which a loader may lack.
var (
	SVMAlloc            = &Function{name: "clSVMAlloc"}
	SVMFree             = &Function{name: "clSVMFree"}
	SetKernelExecInfo   = &Function{name: "clSetKernelExecInfo"}
	CreateProgramWithIL = &Function{name: "clCreateProgramWithIL"}
)

// Present reports whether the loader has the function.
func (f *Function) Present() bool { return f.address != 0 }

// Load opens the loader, once. No Function may be called before it has succeeded.
var Load = sync.OnceValue(func() error {
	rememberSignals()
	find, err := openLoader()
	if err != nil {
		return fmt.Errorf("no OpenCL loader (on Debian and Ubuntu, install ocl-icd-libopencl1 and a driver such as pocl-opencl-icd): %w", err)
	}
	for _, f := range functions {
		f.address, err = find(f.name)
		if err != nil {
			return fmt.Errorf("the OpenCL loader is older than 1.2: %w", err)
		}
	}
	for _, f := range []*Function{SVMAlloc, SVMFree, SetKernelExecInfo, CreateProgramWithIL} {
		f.address, _ = find(f.name)
	}
	return nil
})

// ErrNoObject is the error of a call on a null object, which the loader need not even be there for.
var ErrNoObject = errors.New("there is no driver's object to do this with")

func (f *Function) lacksObject(args []uintptr) bool {
	return f.address == 0 || args[0] == 0 && f != GetPlatformIDs && f != CreateContext
}

// Call calls a function that returns a status. Pointers must be converted in the argument list itself,
// which keeps what they point to alive and in place.
//
//go:uintptrescapes
func (f *Function) Call(args ...uintptr) error {
	if f.lacksObject(args) {
		return ErrNoObject
	}
	return f.check(int32(f.Result(args...)))
}

// Create is Call for a function that returns an object, and gives its status through a last argument.
//
//go:uintptrescapes
func (f *Function) Create(args ...uintptr) (Handle, error) {
	if f.lacksObject(args) {
		return 0, ErrNoObject
	}
	var pin runtime.Pinner
	defer pin.Unpin()
	status := new(int32)
	pin.Pin(status)
	handle := f.Result(append(args, uintptr(unsafe.Pointer(status)))...)
	return Handle(handle), f.check(*status)
}

var (
	serial atomic.Bool
	turn   sync.Mutex
)

// Serialize makes all later calls take turns, for a driver that is not thread-safe.
func Serialize() { serial.Store(true) }

// Result calls a function that gives no status, and returns its result.
func (f *Function) Result(args ...uintptr) uintptr {
	if serial.Load() {
		turn.Lock()
		defer turn.Unlock()
	}
	result, _, _ := purego.SyscallN(f.address, args...)
	return result
}

// Release calls one of the release functions. Its status is dropped: a valid object cannot fail to be released.
func (f *Function) Release(h Handle) { _ = f.Call(uintptr(h)) }

func (f *Function) check(status int32) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", f.name, Status(status))
}

// Query calls one of the info functions, whose arguments after the given ones are a size, a place for the
// answer, and a place for the answer's size.
func Query[T any](f *Function, args ...uintptr) ([]T, error) {
	var pin runtime.Pinner
	defer pin.Unpin()
	size := new(uintptr)
	pin.Pin(size)
	if err := f.Call(append(args, 0, 0, uintptr(unsafe.Pointer(size)))...); err != nil {
		return nil, err
	}
	var element T
	count := *size / unsafe.Sizeof(element)
	// A driver may store the answer as its own type, so even bytes are aligned as words. One more gives an empty answer an address.
	words := make([]uint64, *size/8+1)
	pin.Pin(&words[0])
	answer := unsafe.Slice((*T)(unsafe.Pointer(&words[0])), count)
	return answer, f.Call(append(args, *size, uintptr(unsafe.Pointer(&words[0])), 0)...)
}

// Text returns s as a C string.
func Text(s string) *byte { return &append([]byte(s), 0)[0] }
