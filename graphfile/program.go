package graphfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/internal/textfile"
)

func (l *loader) program(n *yaml.Node) {
	m := l.mapping(n, "a program", keys["program"]...)
	program, err := l.build(m)
	l.must(n, err)
	prefixes := []string{""}
	if name := m.values["name"]; name != nil {
		prefixes = append(prefixes, l.text(name, "name")+".")
	}
	for _, prefix := range prefixes {
		for _, k := range program.Kernels() {
			l.kernels[prefix+k.Name()] = append(l.kernels[prefix+k.Name()], k)
		}
		for name := range program.Variables() {
			l.variables[prefix+name] = append(l.variables[prefix+name], variable{program, name})
		}
	}
}

// build builds a program's source or module, or links those that it lists.
func (l *loader) build(m mapping) (*fusec.Program, error) {
	link, file := m.values["link"], m.values["file"]
	if link == nil && file != nil && spirv.IsFile(l.text(file, "file")) {
		return l.device.BuildModule(l.ctx, l.module(m))
	}
	if constants := m.values["constants"]; constants != nil {
		l.fail(constants, "constants are for a SPIR-V module, whose file ends in .spv")
	}
	if link == nil {
		return l.device.Build(l.ctx, l.source(m))
	}
	for _, key := range keys["unit"] {
		if m.values[key] != nil {
			l.fail(m.values[key], "a program that has link has no %s; give that to each source in the list", key)
		}
	}
	var sources []fusec.Source
	for _, n := range l.list(link, "link") {
		unit := l.mapping(n, "a source to link", keys["unit"]...)
		src := l.source(unit)
		if unit.values["source"] != nil { // messages tell such sources apart by where they start
			src.Name = fmt.Sprintf("%s:%d", l.path, n.Line)
			src.Text = csource.Line(1, l.path) + src.Text
		}
		sources = append(sources, src)
	}
	return l.device.Link(l.ctx, sources...)
}

func (l *loader) module(m mapping) fusec.Module {
	for _, key := range []string{"source", "headers"} {
		if m.values[key] != nil {
			l.fail(m.values[key], "a SPIR-V module has no %s", key)
		}
	}
	module := fusec.Module{Name: l.beside(l.text(m.values["file"], "file")), Constants: map[int]any{}}
	var err error
	module.Bytes, err = textfile.Bytes(module.Name)
	l.must(m.values["file"], err)
	code, err := spirv.Parse(module.Bytes)
	if err != nil {
		l.fail(m.values["file"], "%s: %w", module.Name, err)
	}
	constants, types := l.mapping(m.values["constants"], "constants"), code.Constants()
	for _, key := range constants.keys {
		id, err := strconv.ParseUint(key.Value, 10, 32)
		scalar := types[uint32(id)]
		if err != nil || scalar == "" {
			l.fail(key, "the module has no specialization constant %s; it has %v", key.Value, slices.Sorted(maps.Keys(types)))
		}
		declared := fusec.Param{Type: scalar, Fields: []frontend.Field{{Scalar: scalar}}}
		module.Constants[int(id)] = l.value(constants.values[key.Value], declared, "constant "+key.Value)
	}
	module.Options = l.options(m.values["options"], fusec.Source{})
	return module
}

func (l *loader) source(m mapping) fusec.Source {
	src := fusec.Source{Headers: map[string]string{}}
	switch file, inline := m.values["file"], m.values["source"]; {
	case (file == nil) == (inline == nil):
		l.fail(m.at, "a program needs either a file or a source")
	case file != nil && spirv.IsFile(l.text(file, "file")):
		l.fail(file, "a SPIR-V module cannot be linked")
	case file != nil:
		var err error
		src.Name = l.beside(l.text(file, "file"))
		src.Text, err = textfile.Read(src.Name)
		if err != nil {
			l.fail(file, "%w", err)
		}
	default:
		// Numbered so, the source's lines are the graph file's own.
		first := inline.Line
		if inline.Style&yaml.LiteralStyle != 0 {
			first++
		}
		src.Name, src.Text = l.path, fmt.Sprintf("#line %d\n%s", first, l.text(inline, "source"))
	}
	headers := l.mapping(m.values["headers"], "headers")
	for _, key := range headers.keys {
		src.Headers[key.Value] = l.text(headers.values[key.Value], "a header")
	}
	src.Options = l.options(m.values["options"], src)
	return src
}

var substitution = regexp.MustCompile(`\$\{(.*?)\}`)

func (l *loader) options(n *yaml.Node, src fusec.Source) string {
	var words []string
	for _, word := range oneOrMore(n) {
		words = append(words, l.text(word, "options"))
	}
	opts, err := options.Parse(substitution.ReplaceAllStringFunc(strings.Join(words, " "), func(s string) string {
		return l.forC(n, s[2:len(s)-1])
	}))
	if err != nil {
		l.fail(n, "%w", err)
	}
	for i, dir := range opts.Includes {
		opts.Includes[i] = l.beside(dir)
	}
	opts.FindBeside(src.Name, src.Text)
	return opts.String()
}

// theOne returns the one kernel or variable that a name stands for.
func theOne[T any](l *loader, all map[string][]T, n *yaml.Node, what string) T {
	found := all[l.text(n, what)]
	if len(found) == 0 {
		l.fail(n, "there is no %s %q%s", what, n.Value, suggest.Nearest(n.Value, slices.Collect(maps.Keys(all))))
	} else if len(found) > 1 {
		l.fail(n, "%d programs have a %s %s; give each a name, and write name.%[3]s", len(found), what, n.Value)
	}
	return found[0]
}

type variable struct {
	program *fusec.Program
	name    string
}

// variable makes a program-scope variable the memory of a buffer.
func (l *loader) variable(b *Buffer, m mapping) {
	at := m.values["variable"]
	if len(l.promises(b, m)) > 1 {
		l.fail(at, "a variable cannot be internal or no_init, or have a scope")
	}
	v := theOne(l, l.variables, at, "variable")
	b.variable = v.name
	var err error
	b.Memory, err = fusec.Variable[byte](v.program, v.name)
	l.must(at, err)
	if size := b.Count * int(b.element.Size()); size != b.Memory.Len() {
		l.fail(at, "%s has %d bytes, and the variable has %d", b.Name, size, b.Memory.Len())
	}
	if b.first == nil {
		declared, err := b.Read(l.ctx)
		l.must(at, err)
		b.first = func() ([]byte, error) { return declared, nil }
	}
}
