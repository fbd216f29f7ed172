// Package graphfile loads a graph, with its programs and buffers, from a YAML or JSON file.
// docs/graph-files.md describes the format.
package graphfile

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/ir"
)

const formatVersion = 1

// Options change what a file says.
type Options struct {
	// Set replaces the expressions of parameters.
	Set map[string]string
	// Inputs gives buffers the contents of .npy files.
	Inputs map[string]string
}

// A File is a graph file, recorded on a device, which owns its memory and programs.
type File struct {
	Graph   *fusec.Graph
	Buffers []*Buffer
	// Warnings are about things that are allowed, but may not be meant.
	Warnings []ir.Remark
}

type loader struct {
	File
	ctx     context.Context
	device  *fusec.Device
	path    string
	names   expr.Names
	kernels map[string][]*fusec.Kernel
	buffers map[string]*Buffer
	warned  map[*yaml.Node]bool
}

// Load records the graph of a file. Its buffers are zero until [File.Initialize] is called.
// A fault in the file is an [*Error].
func Load(ctx context.Context, d *fusec.Device, path string, opts Options) (_ *File, err error) {
	l := &loader{
		ctx: ctx, device: d, path: path, names: expr.Names{},
		kernels: map[string][]*fusec.Kernel{}, buffers: map[string]*Buffer{}, warned: map[*yaml.Node]bool{},
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			for _, b := range l.Buffers {
				b.Memory.Free()
			}
			err = r.err
		default:
			panic(r)
		}
	}()
	data, err := readFile(path)
	if err != nil {
		l.fail(nil, "%w", err)
	}
	top := l.mapping(l.parse(data), "a graph file")
	if version := l.need(top, "version", "a graph file"); l.count(version, "version") != formatVersion {
		l.fail(version, "the file has version %s, and this fusec reads version %d", version.Value, formatVersion)
	}
	l.only(top, "a graph file", []string{"version", "params", "programs", "buffers", "queue", "commands"})
	l.params(top.values["params"], opts.Set)
	commands := l.list(l.need(top, "commands", "a graph file"), "commands")
	l.walk(commands, new(int), 0, nil) // refuses too many, before any work is done for them
	for _, p := range l.list(top.values["programs"], "programs") {
		l.program(p)
	}
	l.allocate(top.values["buffers"], opts.Inputs)
	l.record(commands, l.choice(top.values["queue"], "queue", "in-order", "out-of-order") == 1)
	return &l.File, nil
}

// overridden fails if an option names something that the file does not have.
func (l *loader) overridden(given map[string]string, have mapping, what string) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if have.values[name] == nil {
			l.fail(nil, "there is no %s %q%s", what, name, suggest.Nearest(name, slices.Collect(maps.Keys(have.values))))
		}
	}
}

func (l *loader) params(n *yaml.Node, set map[string]string) {
	params := l.mapping(n, "params")
	l.overridden(set, params, "parameter")
	for _, key := range params.keys {
		name := l.name(key, "a parameter")
		if text, ok := set[name]; ok {
			l.names[name] = l.eval(key, text, "the value given for "+name)
		} else {
			l.names[name] = l.number(params.values[name], name)
		}
	}
}

func (l *loader) name(n *yaml.Node, what string) string {
	if !expr.IsName(l.text(n, what)) {
		l.fail(n, "%q cannot name %s: use letters, digits and _", n.Value, what)
	}
	return n.Value
}

// beside returns a path that the file gives, which is relative to the file.
func (l *loader) beside(path string) string {
	if path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(l.path), path)
}

var substitution = regexp.MustCompile(`\$\{(.*?)\}`)

func (l *loader) program(n *yaml.Node) {
	m := l.mapping(n, "a program", "file", "source", "options", "name")
	var src fusec.Source
	switch file, inline := m.values["file"], m.values["source"]; {
	case (file == nil) == (inline == nil):
		l.fail(n, "a program needs either a file or a source")
	case file != nil:
		src.Name = l.beside(l.text(file, "file"))
		data, err := readFile(src.Name)
		if err != nil {
			l.fail(file, "%w", err)
		}
		src.Text = string(data)
	default:
		// Numbered so, the source's lines are the graph file's own.
		first := inline.Line
		if inline.Style&yaml.LiteralStyle != 0 {
			first++
		}
		src.Name, src.Text = l.path, fmt.Sprintf("#line %d\n%s", first, l.text(inline, "source"))
	}
	src.Options = l.options(m.values["options"], src)
	program, err := l.device.Build(l.ctx, src)
	l.must(n, err)
	for _, k := range program.Kernels() {
		l.kernels[k.Name()] = append(l.kernels[k.Name()], k)
		if name := m.values["name"]; name != nil {
			full := l.text(name, "name") + "." + k.Name()
			l.kernels[full] = append(l.kernels[full], k)
		}
	}
}

func (l *loader) options(n *yaml.Node, src fusec.Source) string {
	var words []string
	for _, word := range oneOrMore(n) {
		words = append(words, l.text(word, "options"))
	}
	opts, err := options.Parse(substitution.ReplaceAllStringFunc(strings.Join(words, " "), func(s string) string {
		value := l.eval(n, s[2:len(s)-1], "options")
		if text := value.String(); value.Int == nil && !strings.ContainsAny(text, ".eIN") {
			return text + ".0" // so that C takes it as a float too
		}
		return value.String()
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

// Initialize gives each buffer its first contents, as often as it is called.
func (f *File) Initialize(ctx context.Context) error {
	for _, b := range f.Buffers {
		if err := b.initialize(ctx); err != nil {
			return err
		}
	}
	return nil
}
