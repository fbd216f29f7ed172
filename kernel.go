package fusec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A Kernel is a kernel of a program.
type Kernel struct {
	program       *Program
	home          *translationUnit // which defines it
	code          *ir.Kernel
	params        []param
	limits        runtime.Limits
	observesGroup bool
	// symbol is its name to the driver.
	symbol string
}

// A param is a parameter as the driver declares it, and its type with typedefs resolved.
type param struct {
	runtime.Param
	resolved frontend.Type
	// steers is set if the value bears on which bytes the kernel touches.
	steers bool
}

func (p param) isPointer() bool { return strings.HasSuffix(p.Type, "*") }

func (p param) isImage() bool {
	return strings.HasPrefix(p.Type, "image") && !p.isPointer() && p.Space != ir.Private
}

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

// holds reports whether the device's local memory is enough for a kernel and the bytes of its local arguments.
// NVIDIA's driver counts a byte of its own, padded to the alignment of the kernel's arrays. That takes room
// only if there are such arguments.
func (d *Device) holds(limits runtime.Limits, arguments int64) bool {
	const widestAlignment = 128 // that of a double16
	room := d.Info().LocalBytes
	if arguments == 0 && d.Info().GPU {
		room += widestAlignment
	}
	return limits.LocalBytes+arguments <= room
}

// Name returns the kernel's name.
func (k *Kernel) Name() string { return k.code.Name }

// RequiredLocal returns the work-group size that the kernel's source demands, or zeros.
func (k *Kernel) RequiredLocal() [3]int {
	r := k.limits.Required
	return [3]int{int(r[0]), int(r[1]), int(r[2])}
}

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
	// Size is the bytes of the value, or of what it points to, and 0 if that is not known.
	Size int64
	// Fields lists the scalars of a value, if they are known.
	Fields []frontend.Field
}

// Params describes the kernel's parameters.
func (k *Kernel) Params() []Param {
	return lo.Map(k.params, func(p param, _ int) Param {
		t := p.resolved
		if t.Target != nil {
			t = *t.Target
		}
		return Param{p.Name, cmp.Or(t.Name, strings.TrimSuffix(p.Type, "*")), p.Space, t.Size, slices.Clone(t.Fields)}
	})
}
