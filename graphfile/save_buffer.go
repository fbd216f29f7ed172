package graphfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec/internal/npy"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/ir"
)

// A saved is a buffer as the file will have it. Recorded memory has no type, so it gets the one that kernels
// take it as, or else bytes.
type saved struct {
	name, variable string
	element        number.Type
	// grain has the bits of every size and offset that must be a whole number of elements.
	grain int64
}

var byteType = number.Type{Scalar: "uchar", Lanes: 1}

func (s *saver) describeBuffers() {
	for _, b := range s.IR.Buffers {
		s.buffers[b] = &saved{name: s.bufferNames.take(b.Name), grain: b.Size}
		for _, r := range b.Scratch {
			s.buffers[b].grain |= r[0] | r[1]
		}
	}
	for _, n := range s.IR.Nodes {
		for _, a := range n.Args {
			if a.Buffer != nil {
				s.buffers[a.Buffer].grain |= a.Offset
			}
		}
		if s.Kernels[n] == nil {
			continue
		}
		for i, p := range s.Kernels[n].Params() {
			if t, ok := number.TypeNamed(p.Type); ok && n.Args[i].Buffer != nil {
				s.buffers[n.Args[i].Buffer].takenAs(t)
			}
		}
	}
	for _, n := range s.IR.Nodes {
		for i := 0; n.Kind == ir.CopyNode && i < 2; i++ {
			if b := s.buffers[n.Args[i].Buffer]; b.element.Lanes == 0 {
				b.element = s.buffers[n.Args[1-i].Buffer].element
			}
		}
	}
	for _, b := range s.buffers {
		for _, t := range []number.Type{b.element, {Scalar: b.element.Scalar, Lanes: 1}, byteType} {
			b.element = t
			if t.Size() > 0 && b.grain%t.Size() == 0 {
				break
			}
		}
	}
}

func (b *saved) takenAs(t number.Type) {
	if t.Lanes == 3 {
		t.Lanes = 4 // or the file would leave out the padding, which another use may see
	}
	if b.element.Lanes == 0 {
		b.element = t
	} else if !alike(b.element, t) {
		b.element = byteType
	}
}

// pointer writes what [loader.pointer] reads.
func (s *saver) pointer(a ir.Arg) string {
	b := s.buffers[a.Buffer]
	if a.Offset == 0 {
		return b.name
	}
	return fmt.Sprint(b.name, " + ", a.Offset/b.element.Size())
}

func (s *saver) saveBuffers(ctx context.Context) (*yaml.Node, error) {
	all := block()
	for _, b := range s.IR.Buffers {
		as := s.buffers[b]
		size := as.element.Size()
		entry := flow("type", as.element.String(), "count", b.Size/size)
		if err := s.saveContents(ctx, b, entry); err != nil {
			return nil, err
		}
		if b.Internal {
			put(entry, "internal", true)
		}
		if b.NoInit {
			put(entry, "no_init", true)
		}
		if b.Scope != ir.ScopeNone {
			put(entry, "scope", b.Scope.String())
		}
		var ranges []*yaml.Node
		for _, r := range b.Scratch {
			ranges = append(ranges, node([]*yaml.Node{node(r[0] / size), node((r[1] - r[0]) / size)}))
		}
		if ranges != nil {
			put(entry, "internal_ranges", ranges)
		}
		if as.variable != "" {
			put(entry, "variable", as.variable)
		}
		put(all, as.name, entry)
	}
	return all, nil
}

func (s *saver) saveContents(ctx context.Context, b *ir.Buffer, entry *yaml.Node) error {
	memory, defined := s.Memory[b]
	if !defined || b.Internal && b.NoInit {
		return nil
	}
	as, data := s.buffers[b], make([]byte, b.Size)
	if err := memory.Read(ctx, data); err != nil {
		return err
	}
	if err := s.noAddress(data, b.Name); err != nil {
		return err
	}
	if !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) {
		if as.variable != "" { // which would else have the value that its source gives it
			put(entry, "init", 0)
		}
		return nil
	}
	file := s.companion(as.name + ".npy")
	put(entry, "init", file)
	return s.write(file, func(w io.Writer) error { return npy.Write(w, as.element, int(b.Size/as.element.Size()), data) })
}

// addresses are those of some shared virtual memory, which mean nothing to another process.
type addresses struct {
	name        string
	start, size uint64
}

func (s *saver) findAddresses() error {
	for b, memory := range s.Memory {
		if b.Exposed {
			start, err := memory.Address()
			if err != nil {
				return err
			}
			s.exposed = append(s.exposed, addresses{b.Name, start, uint64(b.Size)})
		}
	}
	return nil
}

func (s *saver) noAddress(data []byte, holder string) error {
	for _, in := range s.exposed {
		for at := 0; at+8 <= len(data); at += 8 {
			if binary.LittleEndian.Uint64(data[at:])-in.start < in.size {
				return s.cannotHold("the address of %s, which is in %s", in.name, holder)
			}
		}
	}
	return nil
}
