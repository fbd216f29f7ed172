package fusec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/preprocess"
	"github.com/fusec/fusec/internal/progress"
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
	// Headers holds files that the source may include, by name.
	Headers map[string]string
}

// A Program is source that the device has built, and fusec has read as far as it can.
type Program struct {
	device    *Device
	id        int
	source    Source
	options   options.Options
	built     *runtime.Program // nil if the program has variables, and so runs only from generated code
	headers   string           // a temporary folder
	kernels   []*Kernel
	variables map[string]*allocation
}

// Build builds a program. If the driver refuses it, the error wraps a [*BuildError]. A kernel that fusec
// cannot read, as all are where there is no clang, is no error: it runs unfused.
func (d *Device) Build(ctx context.Context, src Source) (*Program, error) {
	return d.build(ctx, src, true)
}

// build is Build, with clang only if the kernels are to be read.
func (d *Device) build(ctx context.Context, src Source, read bool) (*Program, error) {
	src.Name, src.Text = cmp.Or(src.Name, "source"), csource.Clean(src.Text)
	if strings.Contains(src.Text, "\x00") {
		return nil, invalid("%s has NUL bytes; if it is UTF-16, save it as UTF-8", src.Name)
	}
	opts, err := options.Parse(src.Options)
	if err != nil {
		return nil, invalid("%s: %w", src.Name, err)
	}
	p := &Program{device: d, source: src, options: opts}
	if err := p.load(ctx, read); err != nil {
		p.release()
		return nil, err
	}
	if err := d.adopt(p); err != nil {
		return nil, err
	}
	return p, nil
}

// load has the driver and the front end read the source, side by side.
func (p *Program) load(ctx context.Context, withClang bool) (err error) {
	if len(p.source.Headers) > 0 {
		if p.headers, err = p.options.AddHeaders(p.source.Headers); err != nil {
			return invalid("%s: %w", p.source.Name, err)
		}
	}
	p.options.LinkIncludes()
	p.id, err = p.device.nextSerial()
	if err != nil {
		return err
	}
	defer progress.Begin(ctx, "building %s", p.source.Name)()
	var read frontend.Program
	unread := errors.New("it is not meant to be read")
	var reading sync.WaitGroup
	if withClang {
		reading.Go(func() { read, unread = p.read(ctx, p.source.Text, p.macros) })
	}
	if !p.device.described {
		p.built, err = p.build(strictness{}, p.source.Text)
	}
	switch reading.Wait(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(unread, frontend.ErrVariables), p.device.described && unread != nil:
		return invalid("%s: %w", p.source.Name, unread)
	case read.Variables != nil:
		return p.lowerVariables(ctx, read)
	case p.device.described:
		p.declare(read.Kernels)
		return nil
	case err != nil:
		return err
	}
	return p.findKernels(read.Kernels, unread)
}

// nextSerial returns a number that nothing else on the device has.
func (d *Device) nextSerial() (n int, _ error) {
	err := d.locked(func() error {
		d.serial++
		n = d.serial
		return nil
	})
	return n, err
}

func (p *Program) release() {
	if p.built != nil {
		p.built.Release()
	}
	if p.headers != "" {
		_ = os.RemoveAll(p.headers) // it is only temporary files
	}
}

// Log returns what the driver said while it built the source, such as warnings.
func (p *Program) Log() (log string) {
	_ = p.device.locked(func() error {
		if p.built != nil {
			log = p.built.Log()
		}
		return nil
	})
	return log
}

// forDriver returns what the driver is given for the user's source, or for a text made from it.
func (p *Program) forDriver(added strictness, text string) (source, flags string) {
	return p.options.Prelude() + added.prelude + csource.Line(1, p.source.Name) + text + "\n", p.options.Driver() + " -cl-kernel-arg-info" + added.options
}

// build has the driver build such a text.
func (p *Program) build(added strictness, text string) (*runtime.Program, error) {
	text, flags := p.forDriver(added, text)
	if options.MayInclude(p.source.Text) {
		// Programs are shared by their text, and the files may have changed since another was built.
		text += fmt.Sprintf("// %d\n", p.id)
	}
	built, err := p.device.context.Build(text, flags)
	if refusal, ok := errors.AsType[*BuildError](err); ok {
		return nil, invalid("%s does not build: %w", p.source.Name, &BuildError{Log: options.Renumber(refusal.Log, text), Status: refusal.Status})
	}
	return built, err
}

// read has the front end read the source, or a text made from it, as the driver sees it.
func (p *Program) read(ctx context.Context, text string, macros func([]string) (map[string]string, error)) (frontend.Program, error) {
	info := p.device.Info()
	if !info.Usual {
		return frontend.Program{}, errors.New("the device is big-endian, or has 32-bit addresses")
	}
	command, err := p.device.clang(p.options)
	if err != nil {
		return frontend.Program{}, err
	}
	device := p.device.preprocessor(p.options)
	device.Macros = macros
	text, err = preprocess.ForClang(ctx, command, device, preprocess.Source{Name: p.source.Name, Text: text, Options: p.options})
	if err != nil {
		return frontend.Program{}, err
	}
	rest := p.options
	rest.Defines, rest.Includes = nil, nil
	return frontend.Compile(ctx, frontend.Source{
		Name: p.source.Name, Text: text, Options: rest.String(), NoDouble: !slices.Contains(info.Extensions, "cl_khr_fp64"),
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
		// PoCL renames its built-ins with macros, and so any kernel that has the name of one.
		if k.symbol = name; !strings.Contains(p.source.Text, name) {
			name = strings.TrimPrefix(name, "_cl_")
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
		k.code.Program = p.id
		p.add(k)
	}
	return p.resolveTypedefs()
}

func (p *Program) add(k *Kernel) {
	for i := range k.params {
		k.params[i].steers = k.code.Opaque == "" && pass.Steers(k.code, i)
	}
	k.observesGroup, p.kernels = pass.ObservesGroup(k.code), append(p.kernels, k)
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
