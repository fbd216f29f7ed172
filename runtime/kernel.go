package runtime

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/ir"
)

// A Kernel is a kernel of a program. It remembers its arguments, so that a launch sets only those that have
// changed; so only one goroutine at a time may launch it.
type Kernel struct {
	handle, device cl.Handle
	args           []Arg
}

// An Arg is the Bytes of a value; or else Local bytes of local memory; or else Memory, which may be nil.
type Arg struct {
	Bytes  []byte
	Local  int64
	Memory *Memory
}

// Kernel returns a kernel of the program. The caller must Release it.
func (p *Program) Kernel(name string) (*Kernel, error) {
	handle, err := cl.CreateKernel.Create(uintptr(p.handle), uintptr(unsafe.Pointer(cl.Text(name))))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Kernel{handle: handle, device: p.context.Device.id}, nil
}

// Set sets the arguments, which must not be changed afterwards.
func (k *Kernel) Set(args []Arg) error {
	old := k.args
	k.args = nil
	for i, a := range args {
		if old != nil && old[i].Memory == a.Memory && old[i].Local == a.Local && bytes.Equal(old[i].Bytes, a.Bytes) {
			continue
		}
		value, size := unsafe.Pointer(new(cl.Handle)), unsafe.Sizeof(k.handle)
		switch {
		case len(a.Bytes) > 0:
			value, size = unsafe.Pointer(&a.Bytes[0]), uintptr(len(a.Bytes))
		case a.Local > 0:
			value, size = nil, uintptr(a.Local)
		case a.Memory != nil:
			value = unsafe.Pointer(&a.Memory.handle)
		}
		if err := cl.SetKernelArg.Call(uintptr(k.handle), uintptr(i), size, uintptr(value)); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	k.args = args
	return nil
}

// Reach tells the driver of shared virtual memory that the kernel may find through pointers in memory.
func (k *Kernel) Reach(addresses []uintptr) error {
	size := uintptr(len(addresses)) * unsafe.Sizeof(addresses[0])
	return cl.SetKernelExecInfo.Call(uintptr(k.handle), cl.KernelExecInfoSVMPtrs, size, uintptr(unsafe.Pointer(&addresses[0])))
}

// Release frees the kernel once its launches have finished.
func (k *Kernel) Release() { cl.ReleaseKernel.Release(k.handle) }

// Limits is what a kernel needs and allows of a work-group.
type Limits struct {
	// MaxGroup is the driver's advice. NVIDIA's gives 256, and rusticl 32, for kernels that run with more.
	MaxGroup int64
	// Required is the size that the source demands, or zero.
	Required   [3]int64
	LocalBytes int64
}

// Limits asks the driver about the kernel.
func (k *Kernel) Limits() (Limits, error) {
	q := inquiry{function: cl.GetKernelWorkGroupInfo, object: []uintptr{uintptr(k.handle), uintptr(k.device)}}
	limits := Limits{q.number(cl.KernelWorkGroupSize), q.sizes(cl.KernelCompileWorkGroupSize), q.number(cl.KernelLocalMemSize)}
	return limits, q.err
}

// A Param is a parameter as the source declares it. Type is a name, which may be a typedef's.
type Param struct {
	Name, Type string
	Space      ir.Space
}

// Params returns the parameters of a kernel whose program was built with -cl-kernel-arg-info.
func (k *Kernel) Params() ([]Param, error) {
	q := about(cl.GetKernelInfo, k.handle)
	params := make([]Param, q.number(cl.KernelNumArgs))
	spaces := map[int64]ir.Space{cl.KernelArgAddressGlobal: ir.Global, cl.KernelArgAddressLocal: ir.Local, cl.KernelArgAddressConstant: ir.Constant}
	for i := range params {
		q.function, q.object = cl.GetKernelArgInfo, []uintptr{uintptr(k.handle), uintptr(i)}
		params[i] = Param{q.text(cl.KernelArgName), q.text(cl.KernelArgTypeName), spaces[q.number(cl.KernelArgAddressQualifier)]}
	}
	return params, q.err
}
