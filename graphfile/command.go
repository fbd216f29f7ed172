package graphfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/suggest"
)

// kinds holds the keys that say what a command is.
var kinds = []string{"kernel", "fill", "copy", "repeat", "kind", "while", "if"}

// classify returns the kind of a command, and its keys.
func (l *loader) classify(n *yaml.Node) (string, mapping) {
	if n.Kind == yaml.ScalarNode {
		if !slices.Contains(orderings, n.Value) {
			l.fail(n, "%q is not a command%s", n.Value, suggest.Nearest(n.Value, orderings))
		}
		return n.Value, mapping{at: n}
	}
	m := l.mapping(n, "a command")
	i := slices.IndexFunc(kinds, func(kind string) bool { return m.values[kind] != nil })
	if i < 0 {
		l.only(m, "a command", lo.FlatMap(kinds, func(kind string, _ int) []string { return keys[kind] }))
		l.fail(n, "a command needs one of the keys %s", strings.Join(kinds, ", "))
	}
	l.only(m, "a "+kinds[i]+" command", keys[kinds[i]])
	if kinds[i] == "kind" {
		return orderings[l.choice(m.values["kind"], "kind", orderings...)], m
	}
	return kinds[i], m
}

// glance refuses a file that spells out too many commands, which would take gigabytes to parse. It counts those
// that start a line, or are JSON; walk finds any others.
func (l *loader) glance(text string) {
	total, at := 0, &yaml.Node{}
	for line := range strings.Lines(text) {
		at.Line++
		start := strings.TrimLeft(line, " -{")
		if key, _, _ := strings.Cut(start, ":"); key != "repeat" && slices.Contains(kinds, key) || slices.Contains(orderings, strings.TrimSpace(start)) {
			total++
		} else if !strings.HasPrefix(start, "#") {
			total += strings.Count(line, `"kernel":`) + strings.Count(line, `"fill":`) + strings.Count(line, `"copy":`)
		}
		l.fit(at, total)
	}
}

// walk calls visit, if it is not nil, on each command as repeats give it, with the counters set.
func (l *loader) walk(commands []*yaml.Node, total *int, visit func(kind string, m mapping)) {
	for _, n := range commands {
		kind, m := l.classify(n)
		if kind == "repeat" {
			l.repeat(m, total, visit)
			continue
		}
		l.tally(n, total)
		if visit != nil {
			visit(kind, m)
		} else if kind == "while" || kind == "if" {
			l.countBodies(m, total)
		}
	}
}

func (l *loader) tally(at *yaml.Node, total *int) {
	*total++
	l.fit(at, *total)
	l.must(at, l.ctx.Err())
}

func (l *loader) fit(at *yaml.Node, commands int) {
	if commands > maxCommands {
		l.fail(at, "there are more than %d commands, once repeated", maxCommands)
	}
}

func (l *loader) repeat(m mapping, total *int, visit func(string, mapping)) {
	defer l.nest(m.at)()
	turns, body := l.count(m.values["repeat"], "repeat"), l.list(l.need(m, "commands", "a repeat"), "commands")
	l.fit(m.at, *total+turns)
	counter := ""
	if as := m.values["as"]; as != nil {
		counter = l.name(as, "a counter")
		defer l.hide(counter)()
	}
	for turn := range turns {
		for i := 0; counter != "" && i < len(l.names); i++ {
			l.names[i][counter] = number.Int(int64(turn))
		}
		before := *total
		l.walk(body, total, visit)
		if *total == before {
			l.tally(m.at, total) // so that turns with no commands end too
		}
		if counter == "" && visit == nil { // every turn counts the same
			*total += (turns - 1) * (*total - before)
			l.fit(m.at, *total)
			return
		}
	}
}

func (l *loader) record(g *fusec.Graph, commands []*yaml.Node, queue string) {
	var opts []fusec.QueueOption
	if queue != "in-order" {
		opts = append(opts, fusec.OutOfOrder())
	}
	q, err := l.device.NewQueue(opts...)
	l.must(nil, err)
	defer q.Close()
	l.must(nil, q.BeginRecording(g))
	events := map[string]fusec.Event{}
	l.walk(commands, new(int), func(kind string, m mapping) {
		if queue == "explicit" { // a new recording forgets the queue's barriers, and what they would wait for
			q.EndRecording()
			l.must(nil, q.BeginRecording(g))
		}
		var after []fusec.Event
		for _, id := range oneOrMore(m.values["after"]) {
			e, ok := events[l.text(id, "after")]
			if !ok {
				l.fail(id, "no earlier command has the id %q%s", id.Value, suggest.Nearest(id.Value, slices.Collect(maps.Keys(events))))
			}
			after = append(after, e)
		}
		e, err := q.Enqueue(l.command(kind, m, queue).At(fmt.Sprintf("%s:%d", l.path, m.at.Line)), after...)
		l.must(nil, err)
		if m.values["id"] != nil {
			events[l.text(m.values["id"], "id")] = e
		}
	})
}

func (l *loader) command(kind string, m mapping, queue string) fusec.Command {
	switch kind {
	case "barrier":
		return fusec.Barrier()
	case "fence":
		return fusec.Fence()
	case "empty":
		return fusec.Empty()
	case "kernel":
		return l.launch(m)
	case "while", "if":
		return l.control(kind, m, queue)
	}
	return l.transfer(kind, m)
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
	elements := l.natural(n, offset, "an offset")
	if elements > b.Count {
		l.fail(n, "element %d is outside %s, which has %d", elements, b.Name, b.Count)
	}
	return b, b.Memory.Add(elements * int(b.element.Size()))
}
