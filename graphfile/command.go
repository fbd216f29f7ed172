package graphfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/ir"
)

var (
	kinds      = []string{"kernel", "fill", "copy", "repeat"}
	keysOfKind = map[string][]string{
		"kernel": {"kernel", "global", "local", "offset", "args", "id", "after"},
		"fill":   {"fill", "value", "count", "id", "after"},
		"copy":   {"copy", "to", "count", "id", "after"},
		"repeat": {"repeat", "as", "commands"},
	}
)

// classify returns the kind of a command, and its keys.
func (l *loader) classify(n *yaml.Node) (string, mapping) {
	if n.Kind == yaml.ScalarNode {
		if n.Value != "barrier" && n.Value != "fence" {
			l.fail(n, "%q is not a command%s", n.Value, suggest.Nearest(n.Value, []string{"barrier", "fence"}))
		}
		return n.Value, mapping{at: n}
	}
	m := l.mapping(n, "a command")
	i := slices.IndexFunc(kinds, func(kind string) bool { return m.values[kind] != nil })
	if i < 0 {
		l.only(m, "a command", slices.Concat(slices.Collect(maps.Values(keysOfKind))...))
		l.fail(n, "a command needs one of the keys %s", strings.Join(kinds, ", "))
	}
	l.only(m, "a "+kinds[i]+" command", keysOfKind[kinds[i]])
	return kinds[i], m
}

// walk calls visit, if it is not nil, on each command as repeats give it, with the counters set.
func (l *loader) walk(commands []*yaml.Node, total *int, depth int, visit func(kind string, m mapping)) {
	for _, n := range commands {
		kind, m := l.classify(n)
		if kind == "repeat" {
			l.repeat(m, total, depth+1, visit)
		} else if l.tally(n, total); visit != nil {
			visit(kind, m)
		}
	}
}

func (l *loader) tally(at *yaml.Node, total *int) {
	if *total++; *total > maxCommands {
		l.fail(at, "there are more than %d commands, once repeated", maxCommands)
	}
	l.must(at, l.ctx.Err())
}

func (l *loader) repeat(m mapping, total *int, depth int, visit func(string, mapping)) {
	if depth > maxNesting {
		l.fail(m.at, "repeats nest more than %d deep", maxNesting)
	}
	turns, body := l.count(m.values["repeat"], "repeat"), l.list(l.need(m, "commands", "a repeat"), "commands")
	counter, outer := "", l.names
	if as := m.values["as"]; as != nil {
		counter, l.names = l.name(as, "a counter"), maps.Clone(outer)
	}
	for turn := range turns {
		if counter != "" {
			l.names[counter] = number.Int(int64(turn))
		}
		before := *total
		if l.walk(body, total, depth, visit); *total == before {
			l.tally(m.at, total) // so that turns with no commands end too
		}
	}
	l.names = outer
}

func (l *loader) record(commands []*yaml.Node, outOfOrder bool) {
	var opts []fusec.QueueOption
	if outOfOrder {
		opts = append(opts, fusec.OutOfOrder())
	}
	q, err := l.device.NewQueue(opts...)
	l.must(nil, err)
	defer q.Close()
	l.Graph = l.device.NewGraph()
	l.must(nil, q.BeginRecording(l.Graph))
	events := map[string]fusec.Event{}
	l.walk(commands, new(int), 0, func(kind string, m mapping) {
		var after []fusec.Event
		for _, id := range oneOrMore(m.values["after"]) {
			e, ok := events[l.text(id, "after")]
			if !ok {
				l.fail(id, "no earlier command has the id %q%s", id.Value, suggest.Nearest(id.Value, slices.Collect(maps.Keys(events))))
			}
			after = append(after, e)
		}
		e, err := q.Enqueue(l.command(kind, m).At(fmt.Sprintf("%s:%d", l.path, m.at.Line)), after...)
		if l.must(nil, err); m.values["id"] != nil {
			events[l.text(m.values["id"], "id")] = e
		}
	})
}

func (l *loader) command(kind string, m mapping) fusec.Command {
	switch kind {
	case "barrier":
		return fusec.Barrier()
	case "fence":
		return fusec.Fence()
	case "kernel":
		return l.launch(m)
	}
	b, at := l.pointer(m.values[kind])
	size := int(b.element.Size())
	count := at.Len() / size
	if n := m.values["count"]; !isNull(n) {
		count = l.count(n, "count")
	}
	if kind == "fill" {
		value := l.pattern(b, l.need(m, "value", "a fill"), "value", b.element.Lanes)
		return transfers[size].fill(at, restride(value, len(value), size), count)
	}
	target, to := l.pointer(l.need(m, "to", "a copy"))
	if target.element.Scalar != b.element.Scalar {
		l.fail(m.at, "%s holds %s and %s holds %s; a copy converts nothing", b.Name, b.Type, target.Name, target.Type)
	}
	return transfers[size].copy(to, at, count)
}

// A transfer makes fills and copies of elements of one size.
type transfer interface {
	fill(to fusec.Ptr[byte], value []byte, count int) fusec.Command
	copy(to, from fusec.Ptr[byte], count int) fusec.Command
}

type elements[T [1]byte | [2]byte | [4]byte | [8]byte | [16]byte | [32]byte | [64]byte | [128]byte] struct{}

func (elements[T]) fill(to fusec.Ptr[byte], value []byte, count int) fusec.Command {
	return fusec.Fill(fusec.Cast[T](to), T(value), count)
}

func (elements[T]) copy(to, from fusec.Ptr[byte], count int) fusec.Command {
	return fusec.Copy(fusec.Cast[T](to), fusec.Cast[T](from), count)
}

var transfers = map[int]transfer{
	1: elements[[1]byte]{}, 2: elements[[2]byte]{}, 4: elements[[4]byte]{}, 8: elements[[8]byte]{},
	16: elements[[16]byte]{}, 32: elements[[32]byte]{}, 64: elements[[64]byte]{}, 128: elements[[128]byte]{},
}

// pointer reads "buffer" or "buffer + elements".
func (l *loader) pointer(n *yaml.Node) (*Buffer, fusec.Ptr[byte]) {
	name, offset, hasOffset := strings.Cut(l.text(n, "a buffer"), "+")
	b := l.buffers[strings.TrimSpace(name)]
	if b == nil {
		l.fail(n, "there is no buffer %q%s", strings.TrimSpace(name), suggest.Nearest(name, slices.Collect(maps.Keys(l.buffers))))
	}
	if !hasOffset {
		return b, b.Memory
	}
	elements := l.natural(n, l.eval(n, offset, "an offset"), "an offset")
	if elements > b.Count {
		l.fail(n, "element %d is outside %s, which has %d", elements, b.Name, b.Count)
	}
	return b, b.Memory.Add(elements * int(b.element.Size()))
}

func (l *loader) launch(m mapping) fusec.Command {
	name := m.values["kernel"]
	found := l.kernels[l.text(name, "kernel")]
	if len(found) == 0 {
		l.fail(name, "there is no kernel %q%s", name.Value, suggest.Nearest(name.Value, slices.Collect(maps.Keys(l.kernels))))
	} else if len(found) > 1 {
		l.fail(name, "%d programs have a kernel %s; give each a name, and write name.%[2]s", len(found), name.Value)
	}
	sizes := func(n *yaml.Node, what string) (list []int) {
		for _, item := range oneOrMore(n) {
			list = append(list, l.count(item, what))
		}
		return list
	}
	r := fusec.Range{
		Global: sizes(l.need(m, "global", "a kernel command"), "global"),
		Local:  sizes(m.values["local"], "local"), Offset: sizes(m.values["offset"], "offset"),
	}
	given, params := l.list(m.values["args"], "args"), found[0].Params()
	args := make([]any, len(given))
	for i := 0; len(given) == len(params) && i < len(given); i++ { // the library reports a wrong count
		args[i] = l.argument(given[i], params[i], fmt.Sprintf("argument %d (%s) of %s", i, params[i].Name, name.Value))
	}
	return fusec.Launch(found[0], r, args...)
}

func (l *loader) argument(n *yaml.Node, p fusec.Param, what string) any {
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.MappingNode:
		m := l.mapping(n, what, "local", "load")
		if len(m.keys) != 1 {
			l.fail(n, "%s needs either local or load", what)
		}
		if size := m.values["local"]; size != nil {
			return fusec.Local(l.count(size, "local"))
		}
		return fusec.Load(l.typedPointer(m.values["load"], p, what))
	case p.Space == ir.Local:
		l.fail(n, "%s is a local pointer, so it needs {local: bytes}", what)
	case p.Space != ir.Private:
		return l.typedPointer(n, p, what)
	}
	if _, isParam := l.names[n.Value]; l.buffers[n.Value] != nil && !isParam {
		l.fail(n, "%s is a value of type %s, and %s is a buffer; {load: %[3]s} reads its first element", what, p.Type, n.Value)
	}
	var values []any
	for _, v := range l.numbers(n, what) {
		switch {
		case v.Int != nil && v.Int.IsInt64():
			values = append(values, v.Int.Int64())
		case v.Int != nil && v.Int.IsUint64():
			values = append(values, v.Int.Uint64())
		case v.Int != nil && !strings.HasPrefix(p.Type, "float") && !strings.HasPrefix(p.Type, "double"):
			l.fail(n, "%s: %v does not fit in the type %s", what, v, p.Type)
		default:
			values = append(values, v.Float64())
		}
	}
	return values
}

// typedPointer is pointer, with a warning if the kernel takes the buffer's numbers for others.
func (l *loader) typedPointer(n *yaml.Node, p fusec.Param, what string) fusec.Ptr[byte] {
	b, at := l.pointer(n)
	t, known := number.TypeNamed(p.Type)
	alike := t.LaneSize() == b.element.LaneSize() && t.IsFloat() == b.element.IsFloat()
	if known && !alike && t.LaneSize() > 1 && b.element.LaneSize() > 1 && !l.warned[n] {
		l.warned[n] = true
		l.Warnings = append(l.Warnings, ir.Remark{Code: "reinterpreted", Warning: true, Message: fmt.Sprintf(
			"%s:%d: %s takes as %s the bytes of %s, which holds %s", l.path, n.Line, what, p.Type, b.Name, b.Type)})
	}
	return at
}
