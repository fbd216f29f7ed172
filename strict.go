package fusec

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

// A strictness is what [Strict] adds to a user's source and options. The zero value adds nothing.
type strictness struct{ prelude, options string }

// makeStrict finds each program's strictness. If a program cannot take its seals, the kernels that need them
// count as unreadable: generated code would have the seals, and so other bits.
func (s *snapshot) makeStrict(ctx context.Context, target ir.Target) error {
	s.strictness = map[int]strictness{}
	unsealed := map[int]bool{}
	for id, p := range s.programs {
		added := strictness{numerics.StrictPragmas(target), numerics.StrictOptions(target)}
		if added.prelude != numerics.Pragma && !p.buildsWith(added) {
			added.prelude = numerics.Pragma
		}
		seals := numerics.NeededSeals(target, lo.Map(p.kernels, func(k *Kernel, _ int) *ir.Kernel { return k.code })...)
		if seals != nil && p.variables == nil {
			if unsealed[id] = !p.takes(ctx, target, seals); !unsealed[id] {
				added.prelude, added.options = added.prelude+seals.Prelude(), added.options+" -w" // it may have -Werror
			}
		}
		s.strictness[id] = added
	}
	for _, n := range s.graph.Nodes {
		if k := n.Kernel; k != nil && unsealed[k.Program] {
			if seals := numerics.NeededSeals(target, k); seals != nil {
				s.remake = nil
				n.Kernel = &ir.Kernel{Name: k.Name, Program: k.Program, Opaque: fmt.Sprintf("strict rounding on a GPU needs a macro for %s, "+
					"and its program declares or redefines a math built-in, or calls one in parentheses", strings.Join(seals, ", "))}
			}
		}
	}
	return context.Cause(ctx)
}

// buildsWith reports whether the driver takes the program with a strictness, as far as can be known. Under the pragma that
// keeps its sums in order, Intel's runtime cannot link some of clang's built-ins, such as __builtin_roundf.
func (p *Program) buildsWith(added strictness) bool {
	if p.built == nil {
		return true
	}
	built, err := p.build(added, nil, "")
	if err == nil {
		built.Release() // the context keeps it for a launch that runs from its source
	}
	return err == nil
}

// takes reports whether the program still compiles after the seals' macros, to the same calls, all of them sealed.
func (p *Program) takes(ctx context.Context, target ir.Target, seals numerics.Seals) bool {
	read, err := p.read(ctx, seals)
	kernels := lo.FlatMap(read, func(part frontend.Program, _ int) []frontend.Kernel { return part.Kernels })
	return err == nil && lo.EveryBy(kernels, func(sealed frontend.Kernel) bool {
		k, err := p.Kernel(sealed.Code.Name)
		return err != nil || numerics.Sealed(sealed.Code) && slices.Equal(numerics.NeededSeals(target, sealed.Code), numerics.NeededSeals(target, k.code))
	})
}
