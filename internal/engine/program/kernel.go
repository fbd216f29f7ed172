package program

import (
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A Kernel is a kernel of a program.
type Kernel struct {
	Program       *Program
	Code          *ir.Kernel
	Params        []Param
	Limits        runtime.Limits
	ObservesGroup bool
	// Captures has the place of each of the last Params that is a pointer from one of the others.
	Captures []Capture
	// Public is what the API gives out for the kernel.
	Public any

	home *translationUnit // which defines it
	// symbol is its name to the driver.
	symbol string
	// fromModule is set if the driver can run it from its program's Module.
	fromModule bool
}

// A Param is a parameter as the driver declares it, and its type with typedefs resolved.
type Param struct {
	runtime.Param
	Resolved frontend.Type
	// AffectsAddresses is set if the value bears on which bytes the kernel touches.
	AffectsAddresses bool
	// Signless is set if it is not known whether its integers have a sign.
	Signless bool
}

// IsPointer reports whether the parameter is a pointer, to any space.
func (p Param) IsPointer() bool { return strings.HasSuffix(p.Type, "*") }

// IsHandle reports whether the parameter is an image or a sampler.
func (p Param) IsHandle() bool { return p.IsImage() || p.Type == "sampler_t" }

// IsImage reports whether the parameter is an image.
func (p Param) IsImage() bool {
	return strings.HasPrefix(p.Type, "image") && !p.IsPointer() && p.Space != ir.Private
}

func (p Param) String() string {
	if p.IsPointer() {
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
	k := &Kernel{Program: p, Params: lo.Map(declared, func(d runtime.Param, _ int) Param { return Param{Param: d} })}
	k.Limits, err = handle.Limits()
	return k, err
}

// Options returns the build options of the source that defines the kernel.
func (k *Kernel) Options() options.Options { return k.home.options }

// Generate returns the kernel as fusec writes it back from IR, once the driver has built that.
func (k *Kernel) Generate() (string, error) {
	if k.Code.Opaque != "" {
		return "", errors.New(k.Code.Opaque)
	}
	d := k.Program.Device
	code := codegen.Generate(k.Code, codegen.Options{Target: d.Info().Target, Local: k.Limits.Required})
	return code.Source, d.Locked(func() error {
		built, err := d.Context.Build(code.Source, code.Options)
		if err != nil {
			return fmt.Errorf("the driver rejects the generated Code: %s", fault.Gist(err))
		}
		built.Release()
		return nil
	})
}
