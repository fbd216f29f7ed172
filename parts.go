package fusec

import (
	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/plan"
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
	d := g.device.exec
	err := d.Locked(func() error {
		v, err := g.version()
		if err != nil {
			return err
		}
		in := v.Input()
		p.IR = in.Graph()
		plan.Detach(p.IR)
		for i, it := range v.Items {
			if err := it.Check(d); err != nil {
				return err
			}
			if it.Kernel != nil {
				p.Kernels[p.IR.Nodes[i]] = public(it.Kernel)
			}
		}
		for i, a := range v.Memory {
			if life := in.Traits[i].Lifetime; !a.Spent() && life != plan.Transient && life != plan.Made {
				p.Memory[p.IR.Buffers[i]] = Ptr[byte]{pointer{allocation: a}}
			}
		}
		for _, a := range lo.Without(d.Exposed(), v.Memory...) {
			p.Memory[&ir.Buffer{Name: a.Buffer.Name, Size: a.Buffer.Size, Exposed: true}] = Ptr[byte]{pointer{allocation: a}}
		}
		return nil
	})
	return p, err
}
