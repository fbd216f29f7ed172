package graphfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/suggest"
)

// Limits on what a file may ask for.
const (
	maxCommands = 1_000_000
	maxNesting  = 64
	maxNodes    = 50_000_000 // once aliases are expanded
)

// An Error is a fault in a graph file. It is [fusec.ErrInvalid].
type Error struct {
	File string
	Line int // 0 if the fault is in no one line
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() []error { return []error{e.Err, fusec.ErrInvalid} }

// An abort carries an error out of the loader, which would otherwise check one after every value that it reads.
type abort struct{ err error }

// aborted returns the error in what was recovered, if any. Any other panic goes on.
func aborted(recovered any) error {
	failure, ok := recovered.(abort)
	if !ok && recovered != nil {
		panic(recovered)
	}
	return failure.err
}

func (l *loader) fail(at *yaml.Node, format string, args ...any) {
	e := &Error{File: l.path, Err: fmt.Errorf(format, args...)}
	if at != nil {
		e.Line, e.Err = at.Line, fmt.Errorf("%w%s", e.Err, adviseOn(at))
	}
	panic(abort{e})
}

// must aborts on an error of the library; one that is the file's fault gets its line.
func (l *loader) must(at *yaml.Node, err error) {
	if errors.Is(err, fusec.ErrInvalid) && at != nil {
		l.fail(at, "%w", err)
	} else if err != nil {
		panic(abort{err})
	}
}

func (l *loader) parse(text string) *yaml.Node {
	documents, err := decode(text)
	if err != nil {
		l.failSyntax(text, err)
	}
	if extra := documents[1].Content; len(extra) > 0 && !isNull(extra[0]) {
		l.fail(extra[0], "a graph file holds one document")
	}
	if len(documents[0].Content) == 0 {
		l.fail(nil, "the file is empty")
	}
	root := documents[0].Content[0]
	l.resolve(root, map[*yaml.Node]int{}, 0)
	return root
}

// resolve puts what each alias stands for in its place, and returns the size that n then has.
func (l *loader) resolve(n *yaml.Node, sizes map[*yaml.Node]int, depth int) int {
	if size, ok := sizes[n]; ok {
		return size
	}
	if depth > 2*maxNesting+8 { // each repeat is a list and a mapping
		l.fail(n, "the file nests more than %d deep, or an alias stands for something that holds it", maxNesting)
	}
	size := 1
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		size += l.resolve(n.Content[i], sizes, depth+1)
		if size > maxNodes {
			l.fail(n, "aliases expand to more than %d values", maxNodes)
		}
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
}

func isNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// A mapping is a YAML mapping, with its keys in order.
type mapping struct {
	at     *yaml.Node
	keys   []*yaml.Node
	values map[string]*yaml.Node
}

// mapping reads a mapping. If any keys are given, it may have no others.
func (l *loader) mapping(n *yaml.Node, what string, allowed ...string) mapping {
	m, known := l.mappings[n]
	if !known {
		// One that is merged or repeated may be read millions of times.
		m = l.merge(n, what)
		if n != nil && (n.Anchor != "" || l.depth > 0) {
			l.mappings[n] = m
		}
	}
	l.only(m, what, allowed)
	return m
}

func (l *loader) merge(n *yaml.Node, what string) mapping {
	m := mapping{at: n, values: map[string]*yaml.Node{}}
	if isNull(n) {
		return m
	}
	if n.Kind != yaml.MappingNode {
		l.fail(n, "%s must be a mapping", what)
	}
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		switch key := l.text(pair[0], "a key"); {
		case pair[0].Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		case pair[0].Tag == "!!merge":
			merged = append(merged, pair[1])
		case m.values[key] != nil:
			l.fail(pair[0], "the key %q is repeated", key)
		default:
			m.keys, m.values[key] = append(m.keys, pair[0]), pair[1]
		}
	}
	for _, other := range merged {
		inherited := l.mapping(other, what)
		for _, key := range inherited.keys {
			if m.values[key.Value] == nil {
				m.keys, m.values[key.Value] = append(m.keys, key), inherited.values[key.Value]
			}
		}
	}
	return m
}

func (l *loader) only(m mapping, what string, allowed []string) {
	for _, key := range m.keys {
		if allowed != nil && !slices.Contains(allowed, key.Value) {
			l.fail(key, "%s has no key %q%s", what, key.Value, suggest.Nearest(key.Value, allowed))
		}
	}
}

func (l *loader) need(m mapping, key, what string) *yaml.Node {
	if m.values[key] == nil {
		l.fail(m.at, "%s needs the key %q", what, key)
	}
	return m.values[key]
}

func (l *loader) list(n *yaml.Node, what string) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		l.fail(n, "%s must be a list", what)
	}
	return n.Content
}

// oneOrMore reads a list, or a single value as a list of one.
func oneOrMore(n *yaml.Node) []*yaml.Node {
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

func (l *loader) text(n *yaml.Node, what string) string {
	if n == nil {
		return ""
	}
	if n.Kind != yaml.ScalarNode {
		l.fail(n, "%s must be a single value, not a list or a mapping", what)
	}
	return n.Value
}

// choice returns the index of a word among some; a missing one is the first.
func (l *loader) choice(n *yaml.Node, what string, words ...string) int {
	if isNull(n) {
		return 0
	}
	i := slices.Index(words, strings.ToLower(l.text(n, what)))
	if i < 0 {
		l.fail(n, "%s must be one of %s, not %q", what, strings.Join(words, ", "), n.Value)
	}
	return i
}

func (l *loader) flag(n *yaml.Node, what string) bool { return l.choice(n, what, "false", "true") == 1 }
