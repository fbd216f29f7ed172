package graphfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/suggest"
)

// Bundle is [fusec.Executable.Bundle] for an executable of the file's graph, with the types and the first
// contents of its buffers. Contents that come from a .npy file go into the bundle.
func (f *File) Bundle(x *fusec.Executable) ([]byte, error) {
	data, err := x.Bundle()
	if err != nil {
		return nil, err
	}
	out, err := bundle.Decode(data)
	if err != nil {
		return nil, err
	}
	others := out.Buffers
	out.Buffers = []bundle.Buffer{}
	for _, b := range f.Buffers {
		if b.variable != "" && b.variable != b.Name {
			return nil, fmt.Errorf("%w: a bundle knows a variable by its own name, so rename the buffer %s to %s", fusec.ErrInvalid, b.Name, b.variable)
		}
		i := slices.IndexFunc(others, func(m bundle.Buffer) bool { return m.Name == b.Name })
		bytes := int64(b.Memory.Len())
		if i >= 0 {
			bytes = others[i].Bytes // which may have followed sizes
			others = slices.Delete(others, i, i+1)
		} else if b.Internal {
			continue
		}
		m := b.recipe
		m.Name, m.Bytes, m.Type, m.Internal = b.Name, bytes, b.Type, b.Internal
		if b.first != nil && !m.Iota && m.Random == nil {
			m.Contents, err = b.contents()
			if err != nil {
				return nil, err
			}
		}
		out.Buffers = append(out.Buffers, m)
	}
	out.Buffers = append(out.Buffers, others...)
	data, err = out.Encode()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fusec.ErrInvalid, err)
	}
	return data, nil
}

// contents returns the first contents as they are in memory, or just one element if all are the same.
func (b *Buffer) contents() ([]byte, error) {
	data, err := b.first()
	size := int(b.element.Size())
	data = restride(data, b.packedSize(), size)
	if len(data) > size && bytes.Equal(data[size:], data[:len(data)-size]) {
		data = data[:size]
	}
	return data, err
}

// LoadBundle is [fusec.Device.LoadBundle], with the buffers as a graph file has them. The File has no Graph.
// The name is the bundle's in messages. Its parameters are fixed, so opts.Set must be empty.
func LoadBundle(ctx context.Context, d *fusec.Device, name string, data []byte, opts Options) (_ *File, _ *fusec.Executable, err error) {
	if len(opts.Set) > 0 {
		return nil, nil, &Error{name, 0, fmt.Errorf("a bundle's parameters are fixed; set %s when it is compiled", slices.Min(slices.Collect(maps.Keys(opts.Set))))}
	}
	if len(opts.Sizes) > 0 {
		return nil, nil, &Error{name, 0, fmt.Errorf("a bundle's sizes are fixed; change %s when it is compiled", opts.Sizes[0])}
	}
	x, memory, err := d.LoadBundle(ctx, data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	l := &loader{ctx: ctx, device: d, path: name}
	defer func() {
		if failure := aborted(recover()); failure != nil {
			err = errors.Join(failure, x.Close())
			for _, p := range memory {
				p.Free()
			}
		}
	}()
	var names []string
	b, _ := bundle.Decode(data) // the device has just done so
	for _, m := range b.Buffers {
		if m.Type != "" || len(m.Contents) == 0 { // or it is a variable of a program
			l.Buffers, names = append(l.Buffers, l.bundled(m, memory[m.Name], opts.Inputs[m.Name])), append(names, m.Name)
		}
	}
	for _, input := range slices.Sorted(maps.Keys(opts.Inputs)) {
		if !slices.Contains(names, input) {
			l.fail(nil, "there is no buffer %q%s", input, suggest.Nearest(input, names))
		}
	}
	return &l.File, x, nil
}

// bundled returns a bundle's buffer, which gets its first contents from a .npy file if one is given.
func (l *loader) bundled(m bundle.Buffer, memory fusec.Ptr[byte], input string) *Buffer {
	t, ok := number.TypeNamed(cmp.Or(m.Type, "uchar"))
	if !ok || m.Bytes%t.Size() != 0 || strings.ContainsAny(m.Name, "/\\\x00") {
		l.fail(nil, "%q cannot name a file, or its %d bytes are not of the type %q", m.Name, m.Bytes, m.Type)
	}
	b := &Buffer{Name: m.Name, Type: t.String(), Count: int(m.Bytes / t.Size()), Internal: m.Internal, Memory: memory, element: t}
	switch {
	case input != "":
		l.fromFile(b, &yaml.Node{}, input)
	case m.Iota:
		l.contents(b, &yaml.Node{Kind: yaml.ScalarNode, Value: "iota"})
	case len(m.Random) > 0:
		l.random(b, nil, l.end(m.Random[0]), l.end(m.Random[1]))
	case len(m.Contents) > 0:
		b.first = func() ([]byte, error) {
			return restride(bytes.Repeat(m.Contents, memory.Len()/len(m.Contents)), int(t.Size()), b.packedSize()), nil
		}
	}
	return b
}

// end reads an end of a range of random numbers.
func (l *loader) end(text string) number.Number {
	if whole, ok := new(big.Int).SetString(text, 10); ok {
		return number.Number{Int: whole}
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		l.fail(nil, "the bundle is damaged: %q is not a number", text)
	}
	return number.Number{Float: x}
}
