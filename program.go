package fusec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A Source is OpenCL C.
type Source struct {
	// Name is the file name that messages give; "source" if empty.
	Name string
	Text string
	// Options are OpenCL build options.
	Options string
}

// A Program is source that the device has built, and fusec has read as far as it can.
type Program struct {
	device  *Device
	id      int
	source  Source
	options options.Options
	built   *runtime.Program
	kernels []*Kernel
}

// Build builds a program. If the driver refuses it, the error wraps a [*BuildError]. A kernel that fusec
// cannot read, as all are where there is no clang, is no error: it runs unfused.
func (d *Device) Build(ctx context.Context, src Source) (*Program, error) {
	src.Name, src.Text = cmp.Or(src.Name, "source"), strings.TrimPrefix(src.Text, "\ufeff")
	if strings.Contains(src.Text, "\x00") {
		return nil, invalid("%s has NUL bytes; if it is UTF-16, save it as UTF-8", src.Name)
	}
	opts, err := options.Parse(src.Options)
	if err != nil {
		return nil, invalid("%s: %w", src.Name, err)
	}
	opts.LinkIncludes()
	p := &Program{device: d, source: src, options: opts}
	if err := d.locked(func() error { d.serial++; p.id = d.serial; return nil }); err != nil {
		return nil, err
	}
	var read []frontend.Kernel
	var unread error
	var reading sync.WaitGroup
	reading.Go(func() { read, unread = p.read(ctx) })
	p.built, err = p.build(false, src.Text)
	if reading.Wait(); err != nil {
		return nil, err
	}
	if err = ctx.Err(); err == nil {
		err = p.findKernels(read, unread)
	}
	if err != nil {
		p.release()
		return nil, err
	}
	if err := d.adopt(p); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) release() { p.built.Release() }

// build has the driver build the user's source, or a text made from it, with the user's options.
func (p *Program) build(strict bool, text string) (*runtime.Program, error) {
	text = p.options.Prelude() + options.Line(p.source.Name) + text + "\n"
	if strict {
		text = "#pragma OPENCL FP_CONTRACT OFF\n" + text
	}
	built, err := p.device.context.Build(text, p.options.Driver()+" -cl-kernel-arg-info")
	if _, refused := errors.AsType[*BuildError](err); refused {
		return nil, invalid("%s does not build: %w", p.source.Name, err)
	}
	return built, err
}

func (p *Program) read(ctx context.Context) ([]frontend.Kernel, error) {
	info := p.device.Info()
	if !info.Usual {
		return nil, errors.New("the device is big-endian, or has 32-bit addresses")
	}
	return frontend.Compile(ctx, frontend.Source{
		Name: p.source.Name, Text: p.source.Text, Options: p.source.Options,
		NoDouble: !slices.Contains(info.Extensions, "cl_khr_fp64"),
		Macros:   func(names []string) (map[string]string, error) { return p.device.askMacros(p.options, names) },
	})
}

// findKernels takes the kernels from the driver, and for each what the front end made of it.
func (p *Program) findKernels(read []frontend.Kernel, unread error) error {
	names, err := p.built.KernelNames()
	if err != nil {
		return err
	}
	for _, name := range names {
		k, err := p.newKernel(name)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(read, func(r frontend.Kernel) bool { return r.Code.Name == name && len(r.Params) == len(k.params) })
		if i >= 0 {
			k.code = read[i].Code
			for j, t := range read[i].Params {
				k.params[j].resolved = t
			}
		} else {
			k.code = &ir.Kernel{Name: name, Opaque: cmp.Or(unread, errors.New("clang and the driver read the source differently")).Error()}
		}
		k.code.Program, k.observesGroup = p.id, pass.ObservesGroup(k.code)
		p.kernels = append(p.kernels, k)
	}
	return p.resolveTypedefs()
}

// Kernels returns the kernels of the program.
func (p *Program) Kernels() []*Kernel { return slices.Clone(p.kernels) }

// Kernel returns the kernel with a name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	if k, ok := lo.Find(p.kernels, func(k *Kernel) bool { return k.Name() == name }); ok {
		return k, nil
	}
	names := lo.Map(p.kernels, func(k *Kernel, _ int) string { return k.Name() })
	return nil, invalid("%s has no kernel %q%s", p.source.Name, name, suggest.Nearest(name, names))
}

// A Kernel is a kernel of a program.
type Kernel struct {
	program       *Program
	code          *ir.Kernel
	params        []param
	limits        runtime.Limits
	observesGroup bool
}

// A param is a parameter as the driver declares it, and its type with typedefs resolved.
type param struct {
	runtime.Param
	resolved frontend.Type
}

func (p param) isPointer() bool { return strings.HasSuffix(p.Type, "*") }

func (p param) String() string {
	if p.isPointer() {
		return fmt.Sprintf("%s %s %s", p.Space, p.Type, p.Name)
	}
	return p.Type + " " + p.Name
}

func (p *Program) newKernel(name string) (*Kernel, error) {
	handle, err := p.built.Kernel(name)
	if err != nil {
		return nil, err
	}
	defer handle.Release()
	declared, err := handle.Params()
	if err != nil {
		return nil, err
	}
	k := &Kernel{program: p, params: lo.Map(declared, func(d runtime.Param, _ int) param { return param{Param: d} })}
	k.limits, err = handle.Limits()
	return k, err
}

// Name returns the kernel's name.
func (k *Kernel) Name() string { return k.code.Name }

// IR returns a copy of the kernel as fusec has read it. If it could not, Opaque says why.
func (k *Kernel) IR() *ir.Kernel { return k.code.Clone() }

// Generate returns the kernel as fusec writes it back from IR, once the driver has built that.
// It fails for a kernel that fusec cannot read.
func (k *Kernel) Generate() (string, error) {
	if k.code.Opaque != "" {
		return "", errors.New(k.code.Opaque)
	}
	d := k.program.device
	code := codegen.Generate(k.code, codegen.Options{Target: d.Info().Target, Local: k.limits.Required})
	return code.Source, d.locked(func() error {
		built, err := d.context.Build(code.Source, code.Options)
		if err != nil {
			return fmt.Errorf("the driver rejects the generated code: %s", firstError(err))
		}
		built.Release()
		return nil
	})
}

// A Param describes a parameter of a kernel.
type Param struct {
	Name string
	// Type is the OpenCL scalar or vector type of the value, or of what it points to; or else the declared name.
	Type string
	// Space is where a pointer points, and ir.Private for a value.
	Space ir.Space
}

// Params describes the kernel's parameters.
func (k *Kernel) Params() []Param {
	return lo.Map(k.params, func(p param, _ int) Param {
		name := p.resolved.Name
		if p.resolved.Target != nil {
			name = p.resolved.Target.Name
		}
		return Param{p.Name, cmp.Or(name, strings.TrimSuffix(p.Type, "*")), p.Space}
	})
}
