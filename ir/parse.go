package ir

import (
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Parse reads a graph in the form that [Graph.String] prints, and verifies it.
// A line that starts with # is a comment.
func Parse(text string) (*Graph, error) {
	p := newParser(text)
	if err := p.parse(); err != nil {
		return nil, err
	}
	if err := p.graph.Verify(); err != nil {
		return nil, err
	}
	return &p.graph, nil
}

// ParseKernel reads one kernel in the form that [Kernel.String] prints, and verifies it.
func ParseKernel(text string) (*Kernel, error) {
	p := newParser(text)
	if err := p.parse(); err != nil {
		return nil, err
	}
	if len(p.kernels) != 1 {
		return nil, fmt.Errorf("want one kernel, found %d", len(p.kernels))
	}
	return p.last, p.last.Verify()
}

const maxNesting = 256

// A parser keeps the first error and carries on with zero values, so that its callers need not check.
type parser struct {
	lines   []string
	line    int
	words   []string // what is left of the current line
	err     error
	graph   Graph
	last    *Kernel
	buffers map[string]*Buffer
	kernels map[string]*Kernel
	nodes   names[Node]
	// Of the current kernel:
	memories map[string]*Memory
	values   names[Value]
}

// names resolves references that may come before their definition.
type names[T any] struct {
	all     map[string]*T
	defined map[string]bool
}

func newNames[T any]() names[T] { return names[T]{map[string]*T{}, map[string]bool{}} }

func (n names[T]) use(name string) *T {
	if n.all[name] == nil {
		n.all[name] = new(T)
	}
	return n.all[name]
}

func (n names[T]) define(p *parser, name string) *T {
	if n.defined[name] {
		p.fail("%s is defined twice", name)
	}
	n.defined[name] = true
	return n.use(name)
}

func (n names[T]) finish(p *parser) {
	for _, name := range slices.Sorted(maps.Keys(n.all)) { // so that the same text gives the same error
		if !n.defined[name] {
			p.fail("%s is used but not defined", name)
		}
	}
}

func newParser(text string) *parser {
	return &parser{
		lines:   strings.Split(text, "\n"),
		buffers: map[string]*Buffer{}, kernels: map[string]*Kernel{}, nodes: newNames[Node](),
	}
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.line, fmt.Sprintf(format, args...))
	}
}

var wordPattern = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|\S)+`)

// next moves to the next line that has words, once the current one is used up.
func (p *parser) next() bool {
	if len(p.words) > 0 {
		p.fail("unexpected %s", p.words[0])
	}
	for p.err == nil && p.line < len(p.lines) {
		p.words = wordPattern.FindAllString(p.lines[p.line], -1)
		p.line++
		if len(p.words) > 0 && p.words[0][0] != '#' {
			return true
		}
	}
	p.words = nil
	return false
}

func (p *parser) word() string {
	if len(p.words) == 0 {
		p.fail("the line ends too soon")
		return ""
	}
	w := p.words[0]
	p.words = p.words[1:]
	return w
}

// flag removes a word from anywhere in the line, and reports whether it was there.
func (p *parser) flag(name string) bool {
	i := slices.Index(p.words, name)
	if i >= 0 {
		p.words = slices.Delete(p.words, i, i+1)
	}
	return i >= 0
}

// attribute removes name=value from the line, and returns the value, or "" if it is not there.
func (p *parser) attribute(name string) string {
	for i, w := range p.words {
		if value, ok := strings.CutPrefix(w, name+"="); ok {
			p.words = slices.Delete(p.words, i, i+1)
			return value
		}
	}
	return ""
}

func (p *parser) list(name string) []string {
	return strings.FieldsFunc(p.attribute(name), func(r rune) bool { return r == ',' })
}

func convert[T any](p *parser, s, what string, f func(string) (T, error)) (v T) {
	if s == "" {
		return v
	}
	v, err := f(s)
	if err != nil {
		p.fail("%s is not %s", s, what)
	}
	return v
}

func (p *parser) integer(s string) int64 {
	return convert(p, s, "an integer", func(s string) (int64, error) { return strconv.ParseInt(s, 0, 64) })
}

func (p *parser) unquote(s string) string  { return convert(p, s, "a quoted string", strconv.Unquote) }
func (p *parser) bytes(s string) []byte    { return convert(p, s, "hexadecimal", hex.DecodeString) }
func (p *parser) number(name string) int64 { return p.integer(p.attribute(name)) }
func (p *parser) text(name string) string  { return p.unquote(p.attribute(name)) }

func (p *parser) oneOf(names []string, s string) int {
	i := slices.Index(names, s)
	if i < 0 {
		p.fail("%q is not one of %s", s, strings.Join(names, ", "))
	}
	return max(i, 0)
}

func lookUp[T any](p *parser, table map[string]*T, name string) *T {
	if table[name] == nil {
		p.fail("%q is not defined", name)
	}
	return table[name]
}

func declare[T any](p *parser, table map[string]*T) *T {
	name := p.word()
	if table[name] != nil {
		p.fail("%s is defined twice", name)
	}
	table[name] = new(T)
	return table[name]
}

func (p *parser) parse() error {
	for p.next() {
		switch w := p.word(); w {
		case "buffer":
			p.buffer()
		case "kernel":
			p.kernel()
		case "node":
			p.node()
		default:
			p.fail("want buffer, kernel or node, found %s", w)
		}
	}
	p.nodes.finish(p)
	return p.err
}

func (p *parser) buffer() {
	b := declare(p, p.buffers)
	*b = Buffer{Name: p.unquote(p.word()), Size: p.number("size"), Internal: p.flag("internal"), NoInit: p.flag("noinit")}
	b.Temporary, b.Exposed, b.Concurrent = p.flag("temporary"), p.flag("exposed"), p.flag("concurrent")
	for _, r := range p.list("scratch") {
		start, end, _ := strings.Cut(r, ":")
		b.Scratch = append(b.Scratch, [2]int64{p.integer(start), p.integer(end)})
	}
	if in := p.attribute("in"); in != "" {
		place := p.argument(in)
		b.Parent, b.Start = place.Buffer, place.Offset
	}
	if scope := p.attribute("scope"); scope != "" {
		b.Scope = Scope(p.oneOf(scopeNames, scope))
	}
	p.graph.Buffers = append(p.graph.Buffers, b)
}

func (p *parser) node() {
	n := p.nodes.define(p, p.word())
	*n = Node{Kind: Kind(p.oneOf(kindNames, p.word())), Size: p.number("size"), Element: p.number("element")}
	n.Alone, n.Queue, n.Label = p.flag("alone"), uint8(p.number("queue")), p.text("label")
	if n.Kind.Controls() {
		n.Control = &Control{ID: int(p.number("control")), Limit: p.number("limit"), Guarded: p.flag("guarded")}
	}
	if n.Kind == KernelNode {
		n.Kernel, n.Range = lookUp(p, p.kernels, p.attribute("code")), p.extent()
	}
	for _, a := range p.list("args") {
		n.Args = append(n.Args, p.argument(a))
	}
	for _, name := range p.list("after") {
		n.After = append(n.After, p.nodes.use(name))
	}
	for _, c := range p.list("commands") {
		n.Commands = append(n.Commands, int(p.integer(c)))
	}
	p.graph.Nodes = append(p.graph.Nodes, n)
}

func (p *parser) extent() (r Range) {
	sizes := func(name string, rest int64) (v [3]int64) {
		items := p.list(name)
		if len(items) == 0 {
			return v
		}
		if r.Dims == 0 {
			r.Dims = len(items)
		}
		if len(items) != r.Dims || r.Dims > 3 {
			p.fail("%s has %d dimensions", name, len(items))
			return v
		}
		v = [3]int64{rest, rest, rest}
		for i, s := range items {
			v[i] = p.integer(s)
		}
		return v
	}
	r.Global = sizes("global", 1)
	r.Local = sizes("local", 1)
	r.Offset = sizes("offset", 0)
	return r
}

func (p *parser) argument(s string) Arg {
	pointer := func(s string) Arg {
		name, offset, _ := strings.Cut(s, "+")
		return Arg{Kind: PointerArg, Buffer: lookUp(p, p.buffers, name), Offset: p.integer(offset)}
	}
	switch kind, rest, _ := strings.Cut(s, ":"); kind {
	case "null":
		return Arg{Kind: NullArg}
	case "bytes":
		digits, slot, _ := strings.Cut(rest, ":")
		return Arg{Kind: ValueArg, Bytes: p.bytes(digits), Slot: int(p.integer(slot))}
	case "local":
		return Arg{Kind: LocalArg, Size: p.integer(rest)}
	case "load":
		size, from, _ := strings.Cut(rest, ":")
		a := pointer(from)
		a.Kind, a.Size = LoadArg, p.integer(size)
		return a
	}
	return pointer(s)
}

func (p *parser) kernel() {
	k := declare(p, p.kernels)
	*k = Kernel{
		Name: p.unquote(p.word()), Program: int(p.number("program")),
		Opaque: p.text("opaque"), Math: p.text("math"), Std: p.text("std"),
	}
	if attributes := p.text("attributes"); attributes != "" {
		k.Attributes = strings.Split(attributes, "\n")
	}
	p.last, p.memories, p.values = k, map[string]*Memory{}, newNames[Value]()
	k.Body = p.body(0)
	p.values.finish(p)
}

func (p *parser) body(depth int) (body []*Value) {
	if !p.flag("{") {
		p.fail("want { at the end of the line")
	}
	if depth > maxNesting {
		p.fail("loops nest more than %d deep", maxNesting)
	}
	for p.next() {
		switch w := p.word(); w {
		case "}":
			return body
		case "memory":
			m := declare(p, p.memories)
			*m = Memory{Name: p.unquote(p.word()), Space: Space(p.oneOf(spaceNames, p.word()))}
			m.Size, m.Align, m.Init = p.number("size"), p.number("align"), p.bytes(p.attribute("init"))
		case "param":
			param := Param{Name: p.unquote(p.word())}
			if w := p.word(); p.memories[w] != nil {
				param.Mem = p.memories[w]
			} else {
				param.Type = p.typ(w)
			}
			p.last.Params = append(p.last.Params, param)
		default:
			body = append(body, p.value(w, depth))
		}
	}
	p.fail("a } is missing")
	return body
}

func (p *parser) typ(s string) Type {
	t, ok := parseType(s)
	if !ok {
		p.fail("%q is not a type", s)
	}
	return t
}

func (p *parser) op(s string) Op {
	for op := range opCount {
		if ops[op].name == s {
			return op
		}
	}
	p.fail("%q is not an operation", s)
	return OpConst
}

func (p *parser) value(name string, depth int) *Value {
	v := p.values.define(p, name)
	if p.word() != "=" {
		p.fail("want = after %s", name)
	}
	*v = Value{
		Op: p.op(p.word()), Type: p.typ(p.word()), Int: p.number("int"), Name: p.text("name"),
		Volatile: p.flag("volatile"), Sight: p.text("sight"), Pos: Pos{p.text("file"), int(p.number("line"))},
	}
	if mem := p.attribute("mem"); mem != "" {
		v.Mem = lookUp(p, p.memories, mem)
	}
	if guard := p.attribute("if"); guard != "" {
		v.Guard = p.values.use(guard)
	}
	for len(p.words) > 0 && p.words[0] != "{" {
		v.Args = append(v.Args, p.values.use(p.word()))
	}
	if v.Op == OpLoop {
		v.Body = p.body(depth + 1)
	}
	return v
}
