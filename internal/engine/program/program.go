// Package program turns source into kernels and their signatures. The driver builds the source and the front end
// reads it, side by side; what only the device's compiler knows, such as its macros, is asked with small kernels.
package program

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
	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A Source is OpenCL C, with its name, its build options, and files that it may include.
type Source struct {
	Name    string
	Text    string
	Options string
	Headers map[string]string
}

// A Builder builds programs for a device, and remembers what it has learnt of the device's compiler.
type Builder struct {
	*exec.Device
	overloads overloadCache
	macros    macroCache
}

// A Program is source that the device has built, and fusec has read as far as it can. It is the device's.
type Program struct {
	Device *Builder
	// ID is the [ir.Kernel.Program] of its kernels, and Name what messages call it.
	ID        int
	Name      string
	Kernels   []*Kernel
	Variables map[string]*exec.Allocation
	// Module is set if the program is SPIR-V. Its one unit then has no text.
	Module *spirv.Module

	units []*translationUnit
	// linked is set if the units are compiled apart; if not, there is one.
	linked bool
	built  *runtime.Program // nil if the program has variables, and so runs only from generated code
}

// Build builds one source, or links some. It runs clang only if the kernels are to be read.
func (d *Builder) Build(ctx context.Context, sources []Source, linked, read bool) (*Program, error) {
	p := &Program{Device: d, linked: linked}
	var names []string
	for i, src := range sources {
		u, err := newTranslationUnit(src, lo.Ternary(linked, fmt.Sprint("source ", i), "source"))
		if err != nil {
			return nil, err
		}
		p.units, names = append(p.units, u), append(names, u.source.Name)
	}
	p.Name = strings.Join(lo.Uniq(names), " + ")
	if err := p.load(ctx, read); err != nil {
		p.Release()
		return nil, err
	}
	if err := d.Adopt(p); err != nil {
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
	p.ID, err = p.Device.Serial()
	if err != nil {
		return err
	}
	defer progress.Begin(ctx, "building %s", p.Name)()
	var read []frontend.Program
	unread := errors.New("it is not meant to be read")
	var reading sync.WaitGroup
	if withClang {
		reading.Go(func() { read, unread = p.read(ctx, nil) })
	}
	if p.linked { // a driver need not survive sources that do not link
		reading.Wait()
	}
	if !p.Device.Described && (!p.linked || !errors.Is(unread, frontend.ErrLink)) {
		p.built, err = p.build(plan.Variant{})
	}
	reading.Wait()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(unread, frontend.ErrLink):
		return fault.Invalid("%w", unread)
	case errors.Is(unread, frontend.ErrVariables), p.Device.Described && unread != nil:
		return fault.Invalid("%s: %w", p.Name, unread)
	case unread == nil && read[0].Variables != nil:
		return p.lowerVariables(ctx, read)
	case p.Device.Described:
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
		p.Kernels = nil
		p.declare(read)
		return nil
	}
	return err
}

// Release implements [exec.Resource].
func (p *Program) Release() {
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
	_ = p.Device.Locked(func() error {
		if p.built != nil {
			log = p.built.Log()
		}
		return nil
	})
	return log
}

// forFrontEnd returns each unit as the driver sees it, after the macros of some seals.
func (p *Program) forFrontEnd(ctx context.Context, seals numerics.Seals) (_ []frontend.Source, err error) {
	if !p.Device.Info().Usual {
		return nil, errors.New("the device is big-endian, or has 32-bit addresses")
	}
	sources := make([]frontend.Source, len(p.units))
	for i, u := range p.units {
		sources[i], err = u.forFrontEnd(ctx, p.Device, seals.Macros()+u.source.Text, seals)
		if err != nil {
			return nil, err
		}
		sources[i].Overloads = p.Device.askOverloads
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
		if k.Code == nil {
			k.home = p.homeOf(ctx, name)
			k.Code = &ir.Kernel{Name: name, Opaque: cmp.Or(unread, errors.New("clang and the driver read the source differently")).Error()}
		}
		k.Code.Program = p.ID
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
		r, ok := lo.Find(part.Kernels, func(r frontend.Kernel) bool { return r.Code.Name == name && len(r.Params) == len(k.Params) })
		if !ok {
			continue
		}
		k.home, k.Code = k.Program.units[i], r.Code
		for j, t := range r.Params {
			k.Params[j].Resolved = t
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
			if slices.ContainsFunc(u.files(ctx, p.Device), shows) {
				return u
			}
		}
	}
	return p.units[0]
}

func (p *Program) add(k *Kernel) {
	for i := range k.Params {
		k.Params[i].AffectsAddresses = k.Code.Opaque == "" && traits.AffectsAddresses(k.Code, i)
	}
	k.ObservesGroup, p.Kernels = traits.ObservesGroup(k.Code), append(p.Kernels, k)
}

// Kernel returns the kernel with a name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	if k, ok := lo.Find(p.Kernels, func(k *Kernel) bool { return k.Code.Name == name }); ok {
		return k, nil
	}
	names := lo.Map(p.Kernels, func(k *Kernel, _ int) string { return k.Code.Name })
	return nil, fault.Invalid("%s has no kernel %q%s", p.Name, name, suggest.Nearest(name, names))
}
