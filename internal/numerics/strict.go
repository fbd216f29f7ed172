package numerics

import (
	"context"
	"fmt"
	"strings"

	"github.com/fusec/fusec/ir"
)

// A Strictness is what strict rounding adds to a user's source and options. The zero value adds nothing.
type Strictness struct {
	Prelude string `json:"prelude,omitempty"`
	Options string `json:"options,omitempty"`
}

// A Program is a user's source, as far as making it strict needs it.
type Program interface {
	Code() []*ir.Kernel
	// BuildsWith reports whether the driver takes it with a strictness, as far as can be known.
	BuildsWith(Strictness) bool
	// Takes reports whether it still compiles after the seals' macros, to the same calls, all of them sealed.
	Takes(context.Context, ir.Target, Seals) bool
}

// MakeStrict finds the strictness of each of a graph's programs. If a program cannot take its seals, the kernels that
// need them become unreadable, and the graph has changed: generated code would have the seals, and so other bits.
func MakeStrict[P Program](ctx context.Context, g *ir.Graph, target ir.Target, programs map[int]P) (_ map[int]Strictness, changed bool) {
	all, unsealed := map[int]Strictness{}, map[int]bool{}
	for id, p := range programs {
		added := Strictness{StrictPragmas(target), StrictOptions(target)}
		if added.Prelude != Pragma && !p.BuildsWith(added) {
			added.Prelude = Pragma
		}
		if more := (Strictness{added.Prelude + StandIns(target, p.Code()...), added.Options}); more != added && p.BuildsWith(more) {
			added = more
		}
		switch seals := NeededSeals(target, p.Code()...); {
		case seals == nil:
		case p.Takes(ctx, target, seals):
			added.Prelude += seals.Prelude()
			added.Options += " -w" // it may have -Werror
		default:
			unsealed[id] = true
		}
		all[id] = added
	}
	for _, n := range g.Nodes {
		k := n.Kernel
		if k == nil || !unsealed[k.Program] {
			continue
		}
		if seals := NeededSeals(target, k); seals != nil {
			changed = true
			n.Kernel = &ir.Kernel{Name: k.Name, Program: k.Program, Opaque: fmt.Sprintf("strict rounding on a GPU needs a macro for %s, "+
				"and its program declares or redefines a math built-in, or calls one in parentheses", strings.Join(seals, ", "))}
		}
	}
	return all, changed
}
