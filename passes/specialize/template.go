package specialize

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/fusec/fusec/ir"
)

// Launches that are equal share a specialized kernel. Those that differ only in which buffers they are given,
// and not in how those overlap, get copies of one.

// A template is the specialized form of the first such launch, which is nil if it has none.
type template struct {
	special   *ir.Node
	buffers   []*ir.Buffer
	instances map[string]*ir.Node // by their buffers
}

// likeness returns a key that is equal for launches with one template, the node's buffers, and a key for those.
func (s *specializer) likeness(n *ir.Node) (key []byte, buffers []*ir.Buffer, names []byte) {
	key = fmt.Appendf(nil, "%p", n.Kernel)
	put := func(numbers ...int64) {
		for _, x := range numbers {
			key = binary.AppendVarint(key, x)
		}
	}
	put(int64(n.Kind), n.Size, n.Element, int64(n.Range.Dims))
	put(slices.Concat(n.Range.Global[:], n.Range.Local[:], n.Range.Offset[:])...)
	key = append(key, s.Sizes.ExtentsKey(n)...)
	for i, a := range n.Args {
		put(int64(a.Kind), a.Offset, a.Size, int64(a.Slot), int64(len(a.Bytes)))
		if !s.varies(n, i) {
			key = append(key, a.Bytes...)
		}
		if m := s.memories[a.Buffer]; m != nil {
			put(int64(slices.Index(buffers, a.Buffer)), m.Size, m.Align, int64(a.Buffer.Scope))
			buffers, names = append(buffers, a.Buffer), fmt.Appendf(names, "%p", a.Buffer)
		}
	}
	return key, buffers, names
}

// instance returns the specialized form of a node, or nil.
func (s *specializer) instance(n *ir.Node) *ir.Node {
	key, buffers, names := s.likeness(n)
	t := s.templates[string(key)]
	if t == nil {
		t = &template{special: s.launch(n), buffers: buffers, instances: map[string]*ir.Node{}}
		s.templates[string(key)], t.instances[string(names)] = t, t.special
	}
	if t.special == nil || t.special.Kernel == nil {
		return t.special
	}
	if t.instances[string(names)] == nil {
		t.instances[string(names)] = s.withBuffers(t, buffers)
	}
	return t.instances[string(names)]
}

func (s *specializer) withBuffers(t *template, buffers []*ir.Buffer) *ir.Node {
	n := &ir.Node{Kernel: t.special.Kernel.Clone(), Range: t.special.Range, Args: slices.Clone(t.special.Args)}
	renamed := map[*ir.Memory]*ir.Memory{}
	for i, a := range n.Args {
		if a.Buffer != nil {
			n.Args[i].Buffer = buffers[slices.Index(t.buffers, a.Buffer)]
			m := s.memories[n.Args[i].Buffer]
			renamed[n.Kernel.Params[i].Mem], n.Kernel.Params[i] = m, ir.Param{Name: m.Name, Mem: m}
		}
	}
	for v := range ir.Walk(n.Kernel.Body) {
		if m := renamed[v.Mem]; m != nil {
			v.Mem = m
		}
	}
	return n
}
