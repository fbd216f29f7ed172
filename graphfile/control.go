package graphfile

import (
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
)

// bodyKeys has the keys of a loop or a branch that list commands.
var bodyKeys = []string{"commands", "else"}

// nest counts one more level of repeats, loops and branches, until its result is called.
func (l *loader) nest(at *yaml.Node) (leave func()) {
	l.depth++
	if l.depth > maxNesting {
		l.fail(at, "repeats, loops and branches nest more than %d deep", maxNesting)
	}
	return func() { l.depth-- }
}

// countBodies adds the commands in a loop or a branch to a total.
func (l *loader) countBodies(m mapping, total *int) {
	defer l.nest(m.at)()
	for _, key := range bodyKeys {
		l.walk(l.list(m.values[key], key), total, nil)
	}
}

// control returns the command of a loop or a branch, whose bodies are recorded as a queue of some kind would.
func (l *loader) control(kind string, m mapping, queue string) fusec.Command {
	b, at := l.pointer(m.values[kind])
	element := b.element
	if m.values["type"] != nil {
		element = l.element(m.values["type"])
	}
	if element.IsFloat() || element.Lanes > 1 {
		l.fail(m.at, "the condition of this %s must be an integer, and %s holds %s", kind, b.Name, element)
	}
	body := func(key string) *fusec.Graph {
		g := l.device.NewGraph()
		l.record(g, l.list(m.values[key], key), queue)
		return g
	}
	if kind == "if" {
		return conditions[element.Size()].branch(at, body("commands"), body("else"))
	}
	l.need(m, "commands", "a while")
	return conditions[element.Size()].loop(at, l.count(l.need(m, "limit", "a while"), "limit"), body("commands"))
}

// A condition makes loops and branches on integers of one size.
type condition interface {
	loop(at fusec.Ptr[byte], limit int, body *fusec.Graph) fusec.Command
	branch(at fusec.Ptr[byte], then, otherwise *fusec.Graph) fusec.Command
}

type integer[T int8 | int16 | int32 | int64] struct{}

func (integer[T]) loop(at fusec.Ptr[byte], limit int, body *fusec.Graph) fusec.Command {
	return fusec.While(fusec.Cast[T](at), limit, body)
}

func (integer[T]) branch(at fusec.Ptr[byte], then, otherwise *fusec.Graph) fusec.Command {
	return fusec.If(fusec.Cast[T](at), then, otherwise)
}

var conditions = map[int64]condition{1: integer[int8]{}, 2: integer[int16]{}, 4: integer[int32]{}, 8: integer[int64]{}}
