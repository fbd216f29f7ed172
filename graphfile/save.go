package graphfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/ir"
)

// Save writes a graph as a YAML graph file. Its sources and the present contents of its buffers go beside it:
// for graph.yaml, to graph.NAME.cl and graph.NAME.npy. Files of those names are replaced once all are written.
//
// A file cannot hold a host task, a wait for an event, an image, a sampler or a stored address. The error then
// names it, and is [fusec.ErrInvalid].
func Save(ctx context.Context, g *fusec.Graph, path string) error {
	if g == nil {
		return &Error{File: path, Err: errors.New("the graph is nil")}
	}
	parts, err := g.Parts()
	if err != nil {
		return err
	}
	if err := parts.IR.Sort(); err != nil {
		return err
	}
	s := &saver{
		Parts: parts, path: path, programNames: names{}, bufferNames: names{}, owners: map[string]int{},
		programs: map[*fusec.Program]string{}, inlined: map[string]string{}, buffers: map[*ir.Buffer]*saved{},
	}
	if err := s.savable(); err != nil {
		return err
	}
	// The files wait in a folder of their own, on the same disk, so that a failure leaves none.
	s.staging, err = os.MkdirTemp(filepath.Dir(path), ".fusec-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.staging)
	if err := s.save(ctx); err != nil {
		return err
	}
	for _, name := range s.files {
		if err := os.Rename(filepath.Join(s.staging, name), filepath.Join(filepath.Dir(path), name)); err != nil {
			return err
		}
	}
	return nil
}

type saver struct {
	fusec.Parts
	path, staging string
	files         []string // in staging, with the graph file last

	programNames, bufferNames names
	programList               []*yaml.Node
	programs                  map[*fusec.Program]string
	inlined                   map[string]string // the names of generated programs, by their source
	owners                    map[string]int    // how many programs have a kernel of each name
	buffers                   map[*ir.Buffer]*saved
	exposed                   []addresses
}

func (s *saver) cannotHold(format string, args ...any) error {
	return &Error{File: s.path, Err: fmt.Errorf("a graph file cannot hold "+format, args...)}
}

func (s *saver) savable() error {
	for _, n := range s.IR.Nodes {
		switch {
		case n.Kind == ir.HostNode:
			return s.cannotHold("what the host does: %s", n.Label)
		case n.Kind.External() && !n.Kind.Controls():
			return s.cannotHold("an event from outside the graph: %s", n.Label)
		case s.Kernels[n] != nil:
			if i := slices.IndexFunc(s.Kernels[n].Params(), isHandle); i >= 0 {
				p := s.Kernels[n].Params()[i]
				return s.cannotHold("the %s %s of %s", p.Type, p.Name, n.Label)
			}
		}
	}
	return s.findAddresses()
}

func (s *saver) save(ctx context.Context) error {
	s.describeBuffers()
	if err := s.savePrograms(ctx); err != nil {
		return err
	}
	buffers, err := s.saveBuffers(ctx)
	if err != nil {
		return err
	}
	queue, commands, err := s.commands()
	if err != nil {
		return err
	}
	top := block("version", formatVersion, "programs", s.programList, "buffers", buffers, "queue", queue, "commands", commands)
	return s.write(filepath.Base(s.path), func(w io.Writer) error {
		encoder := yaml.NewEncoder(w)
		encoder.SetIndent(2)
		return errors.Join(encoder.Encode(top), encoder.Close())
	})
}

// companion returns the name of a file that goes beside the graph file.
func (s *saver) companion(name string) string {
	stem := strings.TrimSuffix(filepath.Base(s.path), filepath.Ext(s.path))
	return strings.ReplaceAll(stem, `\`, "_") + "." + name
}

func (s *saver) write(name string, contents func(io.Writer) error) error {
	f, err := os.OpenFile(filepath.Join(s.staging, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	s.files = append(s.files, name)
	return errors.Join(contents(f), f.Close())
}

// names hands out names that suit a graph file and a folder, and that differ in more than their case.
type names map[string]bool

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

func (taken names) take(wanted string) string {
	letters := []rune(notInName.ReplaceAllString(wanted, "_"))
	base := string(letters[:min(len(letters), 48)])
	name := base
	for i := 2; name == "" || taken[strings.ToLower(name)]; i++ {
		name = fmt.Sprint(base, "_", i)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// node returns YAML for a string, a number, a node or a list of nodes.
func node(v any) *yaml.Node {
	switch v := v.(type) {
	case *yaml.Node:
		return v
	case []*yaml.Node:
		return &yaml.Node{Kind: yaml.SequenceNode, Content: v}
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v)}
}

// put adds keys and values to a mapping.
func put(m *yaml.Node, pairs ...any) *yaml.Node {
	for _, v := range pairs {
		m.Content = append(m.Content, node(v))
	}
	return m
}

func block(pairs ...any) *yaml.Node { return put(&yaml.Node{Kind: yaml.MappingNode}, pairs...) }

func flow(pairs ...any) *yaml.Node {
	return put(&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, pairs...)
}
