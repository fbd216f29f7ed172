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
	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/internal/traits"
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
	device *Device
	id     int
	// name is what messages call it.
	name  string
	units []*translationUnit
	// linked is set if the units are compiled apart; if not, there is one.
	linked    bool
	built     *runtime.Program // nil if the program has variables, and so runs only from generated code
	kernels   []*Kernel
	variables map[string]*allocation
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
		return nil, invalid("there is no source to link")
	}
	return d.build(ctx, sources, true, true)
}

// build is Build or Link, with clang only if the kernels are to be read.
func (d *Device) build(ctx context.Context, sources []Source, linked, read bool) (*Program, error) {
	p := &Program{device: d, linked: linked}
	var names []string
	for i, src := range sources {
		u, err := newTranslationUnit(src, lo.Ternary(linked, fmt.Sprint("source ", i), "source"))
		if err != nil {
			return nil, err
		}
		p.units, names = append(p.units, u), append(names, u.source.Name)
	}
	p.name = strings.Join(lo.Uniq(names), " + ")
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
	for _, u := range p.units {
		if err := u.placeHeaders(); err != nil {
			return err
		}
	}
	p.id, err = p.device.nextSerial()
	if err != nil {
		return err
	}
	defer progress.Begin(ctx, "building %s", p.name)()
	var read []frontend.Program
	unread := errors.New("it is not meant to be read")
	var reading sync.WaitGroup
	if withClang {
		reading.Go(func() { read, unread = p.read(ctx, nil) })
	}
	if p.linked { // a driver need not survive sources that do not link
		reading.Wait()
	}
	if !p.device.described && (!p.linked || !errors.Is(unread, frontend.ErrLink)) {
		p.built, err = p.build(strictness{}, nil, "")
	}
	switch reading.Wait(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(unread, frontend.ErrLink):
		return invalid("%w", unread)
	case errors.Is(unread, frontend.ErrVariables), p.device.described && unread != nil:
		return invalid("%s: %w", p.name, unread)
	case unread == nil && read[0].Variables != nil:
		return p.lowerVariables(ctx, read)
	case p.device.described:
		p.declare(read)
		return nil
	case errors.Is(err, cl.LinkProgramFailure) && unread == nil:
		sources, _ := p.forFrontEnd(ctx, nil) // they have just been read
		return errors.Join(err, frontend.WhyUnlinked(ctx, sources...))
	case err != nil:
		return err
	}
	err = p.findKernels(ctx, read, unread)
	if errors.Is(err, cl.KernelArgInfoNotAvailable) && unread == nil { // a driver need not describe a linked kernel
		p.kernels = nil
		p.declare(read)
		return nil
	}
	return err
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
	for _, u := range p.units {
		if u.headers != "" {
			_ = os.RemoveAll(u.headers) // it is only temporary files
		}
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

// build has the driver build the program, with a text in place of the source of a unit, if one is given.
func (p *Program) build(added strictness, edited *translationUnit, text string) (built *runtime.Program, err error) {
	texts, flags := make([]string, len(p.units)), make([]string, len(p.units))
	for i, u := range p.units {
		texts[i], flags[i] = u.forDriver(added, lo.Ternary(u == edited, text, u.source.Text))
		if options.MayInclude(texts[i]) {
			// Programs are shared by their text, and the files may have changed since another was built.
			texts[i] += fmt.Sprintf("// %d\n", p.id)
		}
	}
	if p.linked {
		built, err = p.device.context.Link(texts, flags)
	} else {
		built, err = p.device.context.Build(texts[0], flags[0])
	}
	refusal, refused := errors.AsType[*BuildError](err)
	if !refused {
		return built, err
	}
	log := refusal.Log
	if len(texts) == 1 { // or it is not known whose lines the log has
		log = options.Renumber(log, texts[0])
	}
	return nil, invalid("%s does not build: %w", p.name, &BuildError{Log: log, Status: refusal.Status})
}

// forFrontEnd returns each unit as the driver sees it, after the macros of some seals.
func (p *Program) forFrontEnd(ctx context.Context, seals numerics.Seals) (_ []frontend.Source, err error) {
	if !p.device.Info().Usual {
		return nil, errors.New("the device is big-endian, or has 32-bit addresses")
	}
	sources := make([]frontend.Source, len(p.units))
	for i, u := range p.units {
		sources[i], err = u.forFrontEnd(ctx, p.device, seals.Macros()+u.source.Text, seals)
		if err != nil {
			return nil, err
		}
		sources[i].Overloads = p.device.askOverloads
	}
	return sources, nil
}

// read has the front end read those.
func (p *Program) read(ctx context.Context, seals numerics.Seals) ([]frontend.Program, error) {
	sources, err := p.forFrontEnd(ctx, seals)
	if err != nil {
		return nil, err
	}
	if p.linked {
		return frontend.Link(ctx, sources...)
	}
	read, err := frontend.Compile(ctx, sources[0])
	return []frontend.Program{read}, err
}

// findKernels takes the kernels from the driver, and for each what the front end made of it.
func (p *Program) findKernels(ctx context.Context, read []frontend.Program, unread error) error {
	names, err := p.built.KernelNames()
	if err != nil {
		return err
	}
	for _, name := range names {
		k, err := p.newKernel(name)
		if err != nil {
			return err
		}
		k.symbol = name
		// PoCL renames its built-ins with macros, and so any kernel that has the name of one.
		if !slices.ContainsFunc(p.units, func(u *translationUnit) bool { return strings.Contains(u.source.Text, name) }) {
			name = strings.TrimPrefix(name, "_cl_")
		}
		k.take(name, read)
		if k.code == nil {
			k.home = p.homeOf(ctx, name)
			k.code = &ir.Kernel{Name: name, Opaque: cmp.Or(unread, errors.New("clang and the driver read the source differently")).Error()}
		}
		k.code.Program = p.id
		p.add(k)
	}
	for _, u := range p.units {
		if err := p.resolveTypedefs(u); err != nil {
			return err
		}
	}
	return nil
}

// take gives the kernel what the front end made of the one with a name, if it has read that.
func (k *Kernel) take(name string, read []frontend.Program) {
	for i, part := range read {
		r, ok := lo.Find(part.Kernels, func(r frontend.Kernel) bool { return r.Code.Name == name && len(r.Params) == len(k.params) })
		if !ok {
			continue
		}
		k.home, k.code = k.program.units[i], r.Code
		for j, t := range r.Params {
			k.params[j].resolved = t
		}
	}
}

// homeOf returns the unit that seems to define a kernel which the front end has not read. If that is the wrong
// one, the driver refuses what is added to it.
func (p *Program) homeOf(ctx context.Context, name string) *translationUnit {
	if len(p.units) == 1 {
		return p.units[0]
	}
	for _, shows := range []func(*csource.File) bool{
		func(f *csource.File) bool { return csource.Definitions(f.Text, name) != nil },
		func(f *csource.File) bool { return csource.Mentions(f.Text, name) },
	} {
		for _, u := range p.units {
			if slices.ContainsFunc(u.files(ctx, p.device), shows) {
				return u
			}
		}
	}
	return p.units[0]
}

func (p *Program) add(k *Kernel) {
	for i := range k.params {
		k.params[i].steers = k.code.Opaque == "" && traits.AffectsAddresses(k.code, i)
	}
	k.observesGroup, p.kernels = traits.ObservesGroup(k.code), append(p.kernels, k)
}

// Kernels returns the kernels of the program.
func (p *Program) Kernels() []*Kernel { return slices.Clone(p.kernels) }

// Kernel returns the kernel with a name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	if k, ok := lo.Find(p.kernels, func(k *Kernel) bool { return k.Name() == name }); ok {
		return k, nil
	}
	names := lo.Map(p.kernels, func(k *Kernel, _ int) string { return k.Name() })
	return nil, invalid("%s has no kernel %q%s", p.name, name, suggest.Nearest(name, names))
}
