package runtime

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/ir"
)

// A BuildError is a driver's refusal of a program.
type BuildError struct {
	Log    string
	Status error
}

func (e *BuildError) Error() string { return strings.TrimSpace(e.Status.Error() + "\n" + e.Log) }
func (e *BuildError) Unwrap() error { return e.Status }

type programKey struct{ source, options string }

// A Program is built source. Those who ask for the same source and options share one.
type Program struct {
	context *Context
	key     programKey
	holders int // guarded by the context's lock
	built   func() error
	handle  cl.Handle
}

// Build returns a program, which the caller must Release. Source that the driver refuses gives a [*BuildError].
func (c *Context) Build(source, options string) (*Program, error) {
	key := programKey{source, options}
	c.mu.Lock()
	p := c.programs[key]
	if p == nil {
		p = &Program{context: c, key: key}
		p.built, c.programs[key] = sync.OnceValue(p.build), p
	}
	p.holders++
	c.mu.Unlock()
	if err := p.built(); err != nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

func (p *Program) build() (err error) {
	defer cl.RestoreSignals()
	c, source := p.context, cl.Text(p.key.source)
	if p.handle, err = cl.CreateProgramWithSource.Create(uintptr(c.handle), 1, uintptr(unsafe.Pointer(&source)), 0); err != nil {
		return err
	}
	err = cl.BuildProgram.Call(uintptr(p.handle), 1, uintptr(unsafe.Pointer(&c.Device.id)), uintptr(unsafe.Pointer(cl.Text(p.key.options))), 0, 0)
	if errors.Is(err, cl.BuildProgramFailure) || errors.Is(err, cl.InvalidBuildOptions) {
		q := inquiry{function: cl.GetProgramBuildInfo, object: []uintptr{uintptr(p.handle), uintptr(c.Device.id)}}
		return &BuildError{Log: q.text(cl.ProgramBuildLog), Status: err}
	}
	return err
}

// Release gives up the caller's hold on the program.
func (p *Program) Release() {
	p.context.mu.Lock()
	defer p.context.mu.Unlock()
	if p.holders--; p.holders == 0 {
		if delete(p.context.programs, p.key); p.handle != 0 {
			cl.ReleaseProgram.Release(p.handle)
		}
	}
}

// KernelNames returns the names of the program's kernels.
func (p *Program) KernelNames() ([]string, error) {
	q := inquiry{function: cl.GetProgramInfo, object: []uintptr{uintptr(p.handle)}}
	return strings.FieldsFunc(q.text(cl.ProgramKernelNames), func(r rune) bool { return r == ';' }), q.err
}

// A Kernel is a kernel with its arguments, which never change; so it may be launched from any goroutine.
type Kernel struct {
	handle cl.Handle
	device cl.Handle
}

// An Arg is the Bytes of a value; or else Local bytes of local memory; or else Memory, which may be nil.
type Arg struct {
	Bytes  []byte
	Local  int64
	Memory *Memory
}

// Kernel returns a kernel of the program with the given arguments. The caller must Release it.
func (p *Program) Kernel(name string, args ...Arg) (*Kernel, error) {
	handle, err := cl.CreateKernel.Create(uintptr(p.handle), uintptr(unsafe.Pointer(cl.Text(name))))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	k := &Kernel{handle, p.context.Device.id}
	for i, a := range args {
		value, size := unsafe.Pointer(new(cl.Handle)), unsafe.Sizeof(handle)
		switch {
		case len(a.Bytes) > 0:
			value, size = unsafe.Pointer(&a.Bytes[0]), uintptr(len(a.Bytes))
		case a.Local > 0:
			value, size = nil, uintptr(a.Local)
		case a.Memory != nil:
			value = unsafe.Pointer(&a.Memory.handle)
		}
		if err := cl.SetKernelArg.Call(uintptr(handle), uintptr(i), size, uintptr(value)); err != nil {
			k.Release()
			return nil, fmt.Errorf("argument %d of %s: %w", i, name, err)
		}
	}
	return k, nil
}

// Release frees the kernel once its launches have finished.
func (k *Kernel) Release() { cl.ReleaseKernel.Release(k.handle) }

// Limits is what a kernel needs and allows of a work-group.
type Limits struct {
	// MaxGroup is the driver's advice. NVIDIA's gives 256 for kernels that run with more.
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
	q := inquiry{function: cl.GetKernelInfo, object: []uintptr{uintptr(k.handle)}}
	params := make([]Param, q.number(cl.KernelNumArgs))
	spaces := map[int64]ir.Space{cl.KernelArgAddressGlobal: ir.Global, cl.KernelArgAddressLocal: ir.Local, cl.KernelArgAddressConstant: ir.Constant}
	for i := range params {
		q.function, q.object = cl.GetKernelArgInfo, []uintptr{uintptr(k.handle), uintptr(i)}
		params[i] = Param{q.text(cl.KernelArgName), q.text(cl.KernelArgTypeName), spaces[q.number(cl.KernelArgAddressQualifier)]}
	}
	return params, q.err
}
