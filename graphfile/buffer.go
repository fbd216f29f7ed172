package graphfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/npy"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/suggest"
)

// A Buffer is a buffer of a graph file.
type Buffer struct {
	Name string
	// Type is the OpenCL scalar or vector type of each of its Count elements.
	Type     string
	Count    int
	Internal bool
	Memory   fusec.Ptr[byte]

	// recipe says how first makes numbers that a bundle need not hold.
	recipe bundle.Buffer

	element number.Type
	// first returns the first contents, with the lanes packed; nil stands for zeros.
	first   func() ([]byte, error)
	written bool
	// scratch holds the ranges of bytes that are internal, each a start and an end.
	scratch [][2]int
	// variable names the program-scope variable that is its memory, if one is.
	variable string
	// formula is Count as a function of sizes, if it follows any. Only transient memory is allocated by it.
	formula   *sizes.Expr
	transient bool
}

func (l *loader) allocate(n *yaml.Node, inputs map[string]string) {
	buffers := l.mapping(n, "buffers")
	l.overridden(inputs, buffers, "buffer")
	for _, key := range buffers.keys {
		if key.Value == "" || strings.ContainsAny(key.Value, "/\\+\x00") || strings.TrimSpace(key.Value) != key.Value {
			l.fail(key, `%q cannot name a buffer: a name has no /, \ or +, and no space at its ends`, key.Value)
		}
		what := "the buffer " + key.Value
		m := l.mapping(buffers.values[key.Value], what, keys["buffer"]...)
		b := &Buffer{Name: key.Value, Type: l.text(l.need(m, "type", what), "type")}
		b.Count, b.formula = l.sizedCount(l.need(m, "count", what), "count")
		b.Internal, b.element = l.flag(m.values["internal"], "internal"), l.element(m.values["type"])
		l.contents(b, m.values["init"])
		if inputs[b.Name] != "" {
			l.fromFile(b, key, inputs[b.Name])
		}
		if m.values["variable"] != nil {
			l.variable(b, m)
		} else {
			l.alloc(b, key, m)
		}
		l.Buffers, l.buffers[b.Name] = append(l.Buffers, b), b
		l.internalRanges(b, m.values["internal_ranges"])
	}
}

func (l *loader) element(n *yaml.Node) number.Type {
	t, ok := number.TypeNamed(l.text(n, "type"))
	if !ok {
		l.fail(n, "%q is not an OpenCL scalar or vector type%s", n.Value, suggest.Nearest(n.Value, number.Scalars))
	}
	return t
}

func (l *loader) alloc(b *Buffer, at *yaml.Node, m mapping) {
	size := b.Count * int(b.element.Size())
	// An internal buffer may never take the device's memory, but its first contents would take the host's.
	if most := l.device.Info().MaxAllocBytes; b.Internal && b.first != nil && int64(size) > most {
		l.fail(at, "%s needs %d bytes for its first contents; the device can allocate %d at once", b.Name, size, most)
	}
	var err error
	b.transient = b.formula != nil && b.Internal && b.first == nil && l.flag(m.values["no_init"], "no_init")
	if b.transient {
		b.Memory, err = fusec.AllocSized[byte](l.device, l.size(sizes.Apply(sizes.Mul, b.formula, sizes.Int(b.element.Size()))), l.promises(b, m)...)
	} else {
		b.Memory, err = fusec.Alloc[byte](l.device, size, l.promises(b, m)...)
	}
	l.must(at, err)
}

func (l *loader) internalRanges(b *Buffer, n *yaml.Node) {
	size := int(b.element.Size())
	for _, item := range l.list(n, "internal_ranges") {
		if item.Kind != yaml.SequenceNode || len(item.Content) != 2 {
			l.fail(item, "each of internal_ranges is a list of two numbers, its first element and its count")
		}
		start, length := size*l.count(item.Content[0], "an element"), size*l.count(item.Content[1], "a count")
		l.must(item, fusec.MarkInternal(l.Graph, b.Memory.Add(start), length))
		b.scratch = append(b.scratch, [2]int{start, start + length})
		if length > 0 && length == b.Memory.Len() {
			b.Internal = true
		}
	}
}

func (l *loader) promises(b *Buffer, m mapping) []fusec.AllocOption {
	opts := []fusec.AllocOption{fusec.Named(b.Name)}
	if b.Internal {
		opts = append(opts, fusec.Internal())
	}
	if l.flag(m.values["no_init"], "no_init") {
		opts = append(opts, fusec.NoInit())
	}
	if scope := m.values["scope"]; !isNull(scope) {
		opts = append(opts, []fusec.AllocOption{fusec.ItemScope(), fusec.GroupScope()}[l.choice(scope, "scope", scopes...)])
	}
	return opts
}

// generate returns a function that makes contents lane by lane.
func (b *Buffer) generate(start func() func(i int, lane []byte)) func() ([]byte, error) {
	return func() ([]byte, error) {
		size, put := int(b.element.LaneSize()), start()
		data := make([]byte, b.Count*b.element.Lanes*size)
		for i := range len(data) / size {
			put(i, data[i*size:(i+1)*size])
		}
		return data, nil
	}
}

func (l *loader) contents(b *Buffer, n *yaml.Node) {
	isFloat := b.element.IsFloat()
	switch {
	case isNull(n):
	case n.Kind == yaml.MappingNode:
		given := l.need(l.mapping(n, "init", keys["random"]...), "random", "init")
		if l.leaves(given, 0) != 2 {
			l.fail(n, "random needs a list of two numbers, low and high")
		}
		ends := l.lanes(given, "random", b.element)
		l.random(b, n, ends[0], ends[1])
	case n.Value == "random" && isFloat:
		l.random(b, n, number.Int(0), number.Int(1))
	case n.Value == "random":
		l.random(b, n, number.Int(0), number.Int(128))
	case n.Value == "iota":
		b.recipe.Iota = true
		b.first = b.generate(func() func(int, []byte) {
			if isFloat {
				return func(i int, lane []byte) { number.PutFloat(lane, float64(i)) }
			}
			return func(i int, lane []byte) { number.PutBits(lane, uint64(i)) }
		})
	case strings.HasSuffix(strings.ToLower(n.Value), ".npy"):
		l.fromFile(b, n, l.beside(n.Value))
	case expr.IsName(n.Value) && !l.isNumber(n.Value):
		names := slices.AppendSeq([]string{"iota", "random"}, maps.Keys(l.names[asFloat]))
		l.fail(n, "init: %q is not iota, random, a .npy file or a parameter%s", n.Value, suggest.Nearest(n.Value, names))
	default:
		pattern := l.pattern(b.element, n, "init", b.Count*b.element.Lanes)
		b.first = b.generate(func() func(int, []byte) {
			return func(i int, lane []byte) { copy(lane, pattern[i*len(lane)%len(pattern):]) }
		})
	}
}

// pattern reads one number for all lanes, or a list with one for each lane of an element or for each of all.
func (l *loader) pattern(t number.Type, n *yaml.Node, what string, all int) []byte {
	if given := l.leaves(n, 0); n.Kind == yaml.SequenceNode && given != all && (given != t.Lanes || given == 1) {
		l.fail(n, "%s has %d numbers, and needs %d", what, given, all)
	}
	values, size := l.lanes(n, what, t), int(t.LaneSize())
	if n.Kind != yaml.SequenceNode {
		values = slices.Repeat(values, t.Lanes)
	}
	data := make([]byte, len(values)*size)
	for i, v := range values {
		if err := v.Put(data[i*size:], t.Scalar); err != nil {
			l.fail(n, "%s: %w", what, err)
		}
	}
	return data
}

// random makes contents from low up to, but not including, high. They depend on the buffer's name alone.
func (l *loader) random(b *Buffer, at *yaml.Node, low, high number.Number) {
	seed := fnv.New64()
	seed.Write([]byte(b.Name))
	isFloat, from, to := b.element.IsFloat(), low.Float64(), high.Float64()
	last, span := high, new(big.Int)
	if first, ok := low.Whole(); ok && !isFloat {
		if end, ok := high.Whole(); ok {
			last = number.Number{Int: new(big.Int).Sub(end, big.NewInt(1))}
			span.Sub(end, first)
		}
	}
	var lowest [8]byte
	for _, end := range []number.Number{last, low} {
		if err := end.Put(lowest[:], b.element.Scalar); err != nil {
			l.fail(at, "random: %w", err)
		}
	}
	if width := to - from; isFloat && !(width > 0 && width < math.Inf(1)) || !isFloat && span.Sign() <= 0 {
		l.fail(at, "random needs finite numbers, the first below the second")
	}
	b.recipe.Random = []string{low.String(), high.String()}
	start, count := binary.LittleEndian.Uint64(lowest[:]), span.Uint64() // a count of 2^64 becomes 0
	b.first = b.generate(func() func(int, []byte) {
		source := rand.New(rand.NewPCG(seed.Sum64(), formatVersion))
		return func(_ int, lane []byte) {
			switch {
			case isFloat:
				number.PutFloat(lane, from+source.Float64()*(to-from))
				if number.GetFloat(lane) >= to {
					copy(lane, lowest[:]) // it was rounded up to the end that is left out
				}
			case count == 0:
				number.PutBits(lane, source.Uint64())
			default:
				number.PutBits(lane, start+source.Uint64N(count))
			}
		}
	})
}

func (l *loader) fromFile(b *Buffer, at *yaml.Node, path string) {
	b.recipe = bundle.Buffer{}
	b.first = func() (data []byte, err error) {
		f, err := os.Open(path)
		if err == nil {
			defer f.Close()
			data, err = npy.Read(f, b.element, b.Count)
		}
		if err != nil {
			return nil, &Error{l.path, at.Line, fmt.Errorf("%s cannot be read into %s: %w", path, b.Name, err)}
		}
		return data, nil
	}
}

// restride copies elements that are some bytes apart to ones that are some other number apart.
func restride(data []byte, from, to int) []byte {
	if from == to {
		return data
	}
	out := make([]byte, len(data)/from*to)
	for i := range len(data) / from {
		copy(out[i*to:(i+1)*to], data[i*from:(i+1)*from])
	}
	return out
}

func (b *Buffer) packedSize() int { return b.element.Lanes * int(b.element.LaneSize()) }

func (b *Buffer) initialize(ctx context.Context) error {
	wasWritten := b.written
	b.written = true
	if b.first == nil && (!wasWritten || b.transient) {
		return nil
	} else if b.first == nil {
		return b.Memory.Write(ctx, make([]byte, b.Memory.Len()))
	}
	data, err := b.first()
	if err != nil {
		return err
	}
	return b.Memory.Write(ctx, restride(data, b.packedSize(), int(b.element.Size())))
}

// Read returns the buffer's contents, without the padding of a vector of three.
// Internal ranges, whose contents are not defined, read as zeros.
func (b *Buffer) Read(ctx context.Context) ([]byte, error) {
	data := make([]byte, b.Memory.Len())
	if err := b.Memory.Read(ctx, data); err != nil {
		return nil, err
	}
	for _, r := range b.scratch {
		clear(data[r[0]:r[1]])
	}
	return restride(data, int(b.element.Size()), b.packedSize()), nil
}

// Save writes the buffer's contents in NumPy's .npy format.
func (b *Buffer) Save(ctx context.Context, w io.Writer) error {
	data, err := b.Read(ctx)
	if err != nil {
		return err
	}
	return npy.Write(w, b.element, b.Count, data)
}
