// Package graphfile loads a graph, with its programs and buffers, from a YAML or JSON file, and saves one.
// docs/graph-files.md describes the format.
package graphfile

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/internal/textfile"
	"github.com/fusec/fusec/ir"
)

const formatVersion = 1

// Options change what a file says.
type Options struct {
	// Set replaces the expressions of parameters.
	Set map[string]string
	// Inputs gives buffers the contents of .npy files.
	Inputs map[string]string
	// Sizes names parameters that are to be sizes, beside those that the file lists.
	Sizes []string
}

// A File is a graph file, recorded on a device, which owns its memory and programs.
type File struct {
	Graph   *fusec.Graph
	Buffers []*Buffer
	// Sizes has the parameters that an update can change, by name.
	Sizes map[string]fusec.Size
	// Warnings are about things that are allowed, but may not be meant.
	Warnings []ir.Remark
}

type loader struct {
	File
	sizing
	ctx       context.Context
	device    *fusec.Device
	path      string
	names     [2]expr.Names // by reading
	kernels   map[string][]*fusec.Kernel
	buffers   map[string]*Buffer
	warned    map[*yaml.Node]bool
	variables map[string][]variable
	mappings  map[*yaml.Node]mapping
	depth     int // how many repeats, loops and branches the current command is in
}

// Load records the graph of a file. Its buffers are zero until [File.Initialize] is called.
// A fault in the file is an [*Error].
func Load(ctx context.Context, d *fusec.Device, path string, opts Options) (_ *File, err error) {
	l := &loader{
		ctx: ctx, device: d, path: path, names: [2]expr.Names{{}, {}},
		kernels: map[string][]*fusec.Kernel{}, buffers: map[string]*Buffer{}, warned: map[*yaml.Node]bool{},
		variables: map[string][]variable{}, mappings: map[*yaml.Node]mapping{},
	}
	defer func() {
		if failure := aborted(recover()); failure != nil {
			for _, b := range l.Buffers {
				b.Memory.Free()
			}
			err = failure
		}
	}()
	text, err := textfile.Read(path)
	if err != nil {
		l.fail(nil, "%w", err)
	}
	l.glance(text)
	top := l.mapping(l.parse(text), "a graph file")
	if version := l.need(top, "version", "a graph file"); l.count(version, "version") != formatVersion {
		l.fail(version, "the file has version %s, and this fusec reads version %d", version.Value, formatVersion)
	}
	top.keys = lo.Reject(top.keys, func(key *yaml.Node, _ int) bool { return strings.HasPrefix(key.Value, ownPrefix) })
	l.only(top, "a graph file", keys["file"])
	params := l.mapping(top.values["params"], "params")
	l.declareSizes(top.values["sizes"], opts.Sizes, params)
	l.params(params, opts.Set)
	commands := l.list(l.need(top, "commands", "a graph file"), "commands")
	l.walk(commands, new(int), nil) // refuses too many, before any work is done for them
	for _, p := range l.list(top.values["programs"], "programs") {
		l.program(p)
	}
	l.Graph = d.NewGraph()
	l.allocate(top.values["buffers"], opts.Inputs)
	l.record(l.Graph, commands, queues[l.choice(top.values["queue"], "queue", queues...)])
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

func (l *loader) params(params mapping, set map[string]string) {
	l.overridden(set, params, "parameter")
	for _, key := range params.keys {
		name := l.name(key, "a parameter")
		if text, ok := set[name]; ok {
			l.define(name, key, text, "the value given for "+name)
		} else {
			l.define(name, params.values[name], l.text(params.values[name], name), name)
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
	path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(l.path), path)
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
