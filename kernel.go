package fusec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/ir"
)

// A Kernel is a kernel of a program.
type Kernel struct {
	program *Program
	inner   *program.Kernel
}

// public returns the API's form of a kernel.
func public(k *program.Kernel) *Kernel { return k.Public.(*Kernel) }

// Program returns the program that the kernel is of.
func (k *Kernel) Program() *Program { return k.program }

// Name returns the kernel's name.
func (k *Kernel) Name() string { return k.inner.Code.Name }

// RequiredLocal returns the work-group size that the kernel's source demands, or zeros.
func (k *Kernel) RequiredLocal() [3]int {
	r := k.inner.Limits.Required
	return [3]int{int(r[0]), int(r[1]), int(r[2])}
}

// IR returns a copy of the kernel as fusec has read it. If it could not, Opaque says why.
func (k *Kernel) IR() *ir.Kernel { return k.inner.Code.Clone() }

// Generate returns the kernel as fusec writes it back from IR, once the driver has built that.
// It fails for a kernel that fusec cannot read.
func (k *Kernel) Generate() (string, error) { return k.inner.Generate() }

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
	return lo.Map(k.inner.Params, func(p program.Param, _ int) Param {
		t := p.Resolved
		if t.Target != nil {
			t = *t.Target
		}
		return Param{p.Name, cmp.Or(t.Name, strings.TrimSuffix(p.Type, "*")), p.Space, t.Size, slices.Clone(t.Fields)}
	})
}
