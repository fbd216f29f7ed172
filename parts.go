package fusec

import (
	"context"
	"maps"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// Parts is a graph's IR, and what that refers to. It is what writing a graph down takes.
type Parts struct {
	IR *ir.Graph
	// Kernels has the kernel of each launch.
	Kernels map[*ir.Node]*Kernel
	// Memory has the start of each buffer whose contents are defined. It also has any other memory of the
	// device whose address has been given out, since a kernel could reach that.
	Memory map[*ir.Buffer]Ptr[byte]
}

// Parts returns the graph as it has been recorded, as [Graph.IR] does, with its kernels and memory.
func (g *Graph) Parts() (Parts, error) {
	p := Parts{Kernels: map[*ir.Node]*Kernel{}, Memory: map[*ir.Buffer]Ptr[byte]{}}
	err := g.device.locked(func() (err error) {
		v := newVersion(g.device, g.items(), g.scratch, settings{})
		v.prepare()
		if v.lifetime, err = v.lifetimes(); err != nil {
			return err
		}
		s := v.snapshot()
		s.detach()
		p.IR = s.graph
		for i, it := range v.items {
			if err := it.check(g.device); err != nil {
				return err
			}
			if it.kernel != nil {
				p.Kernels[p.IR.Nodes[i]] = it.kernel
			}
		}
		others := maps.Clone(g.device.owned)
		for i, a := range v.named {
			if delete(others, a); !a.spent && !s.buffers[i].transient && !s.buffers[i].made {
				p.Memory[p.IR.Buffers[i]] = Ptr[byte]{pointer{allocation: a}}
			}
		}
		for r := range others {
			if a, ok := r.(*allocation); ok && a.exposed() {
				p.Memory[&ir.Buffer{Name: a.buffer.Name, Size: a.buffer.Size, Exposed: true}] = Ptr[byte]{pointer{allocation: a}}
			}
		}
		return nil
	})
	return p, err
}

// Program returns the program that the kernel is of.
func (k *Kernel) Program() *Program { return k.program }

// Source returns what the program was built from; of one that was linked, its first source.
func (p *Program) Source() Source {
	src := p.units[0].source
	src.Headers = maps.Clone(src.Headers)
	return src
}

// Sources returns all that the program was built or linked from, for building it on another machine: the Headers of
// each source also have the files that it finds in its include folders.
func (p *Program) Sources(ctx context.Context) []Source {
	return lo.Map(p.units, func(u *translationUnit, _ int) Source { return u.portable(ctx, p.device) })
}
