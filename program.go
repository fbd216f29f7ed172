package fusec

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/suggest"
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
	device *Device
	inner  *program.Program
}

// Build builds a program. If the driver refuses it, the error wraps a [*BuildError]. A kernel that fusec
// cannot read, as all are where there is no clang, is no error: it runs unfused.
func (d *Device) Build(ctx context.Context, src Source) (*Program, error) {
	return d.build(ctx, []Source{src}, false, true)
}

// Link is [Device.Build] for sources that are compiled apart and then linked, as by clCompileProgram and clLinkProgram.
// Each has its own options, headers, macros and static names. A symbol that is undefined, or defined twice, is an error.
func (d *Device) Link(ctx context.Context, sources ...Source) (*Program, error) {
	if len(sources) == 0 {
		return nil, fault.Invalid("there is no source to link")
	}
	return d.build(ctx, sources, true, true)
}

// build is Build or Link, with clang only if the kernels are to be read.
func (d *Device) build(ctx context.Context, sources []Source, linked, read bool) (*Program, error) {
	return d.publish(d.builder.Build(ctx, lo.Map(sources, func(s Source, _ int) program.Source { return program.Source(s) }), linked, read))
}

// publish gives a program that has been built its form in the API.
func (d *Device) publish(built *program.Program, err error) (*Program, error) {
	if err != nil {
		return nil, err
	}
	p := &Program{d, built}
	for _, k := range built.Kernels {
		k.Public = &Kernel{p, k}
	}
	return p, nil
}

// Log returns what the driver said while it built the source, such as warnings.
func (p *Program) Log() (log string) { return p.inner.Log() }

// Kernels returns the kernels of the program.
func (p *Program) Kernels() []*Kernel {
	return lo.Map(p.inner.Kernels, func(k *program.Kernel, _ int) *Kernel { return public(k) })
}

// Kernel returns the kernel with a name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	k, err := p.inner.Kernel(name)
	if err != nil {
		return nil, err
	}
	return public(k), nil
}

// Source returns what the program was built from; of one that was linked, its first source. That of a module has no text.
func (p *Program) Source() Source {
	src := Source(p.inner.Sources()[0])
	src.Headers = maps.Clone(src.Headers)
	return src
}

// Sources returns all that the program was built or linked from, for building it on another machine: the Headers of
// each source also have the files that it finds in its include folders.
func (p *Program) Sources(ctx context.Context) []Source {
	return lo.Map(p.inner.PortableSources(ctx), func(s program.Source, _ int) Source { return Source(s) })
}

// Variables returns the size in bytes of each of the program's program-scope global variables.
func (p *Program) Variables() map[string]int64 {
	sizes := map[string]int64{}
	for name, a := range p.inner.Variables {
		sizes[name] = a.Buffer.Size
	}
	return sizes
}

// Variable returns a pointer to a program-scope global variable, which has its first value from the start.
func Variable[T any](p *Program, name string) (Ptr[T], error) {
	a := p.inner.Variables[name]
	switch {
	case a == nil:
		return Ptr[T]{}, fault.Invalid("%s has no variable %q%s", p.inner.Name, name, suggest.Nearest(name, slices.Collect(maps.Keys(p.inner.Variables))))
	case sizeOf[T]() == 0 || a.Buffer.Size%sizeOf[T]() != 0:
		return Ptr[T]{}, fault.Invalid("%s has %d bytes, which is no whole number of elements of %d", name, a.Buffer.Size, sizeOf[T]())
	}
	return Ptr[T]{pointer{allocation: a}}, nil
}
