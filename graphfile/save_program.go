package graphfile

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/options"
)

func (s *saver) savePrograms(ctx context.Context) error {
	for _, n := range s.IR.Nodes {
		if k := s.Kernels[n]; k != nil && s.programs[k.Program()] == "" {
			if err := s.saveProgram(ctx, k.Program()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *saver) saveProgram(ctx context.Context, p *fusec.Program) error {
	sources := p.Sources(ctx)
	name := s.nameFor(sources[0])
	entry := block("name", name)
	s.programs[p], s.programList = name, append(s.programList, entry)
	for _, k := range p.Kernels() {
		s.owners[k.Name()]++
	}
	for variable := range p.Variables() {
		at, err := fusec.Variable[byte](p, variable)
		if err != nil {
			return err
		}
		for b, memory := range s.Memory {
			if memory == at && s.buffers[b] != nil {
				s.buffers[b].variable = name + "." + variable
			}
		}
	}
	if module, ok := p.Module(); ok {
		return s.saveFile(entry, name+".spv", fusec.Source{Text: string(module.Bytes), Options: module.Options})
	}
	if len(sources) == 1 {
		return s.saveFile(entry, name+".cl", sources[0])
	}
	units := make([]*yaml.Node, len(sources))
	for i, src := range sources {
		if i > 0 {
			name = s.nameFor(src)
		}
		units[i] = block()
		if err := s.saveFile(units[i], name+".cl", src); err != nil {
			return err
		}
	}
	put(entry, "link", units)
	return nil
}

func (s *saver) nameFor(src fusec.Source) string {
	return s.programNames.take(strings.TrimSuffix(filepath.Base(src.Name), filepath.Ext(src.Name)))
}

// saveFile writes a source to a file with a name, and describes it in an entry.
func (s *saver) saveFile(entry *yaml.Node, name string, src fusec.Source) error {
	file := s.companion(name)
	put(entry, "file", file)
	opts, err := options.Parse(src.Options)
	if err != nil {
		return err
	}
	for i, dir := range opts.Includes { // they stay, for the files that are not among the headers
		opts.Includes[i], err = filepath.Abs(dir)
		if err != nil {
			return err
		}
	}
	if text := opts.Escaped(); text != "" {
		put(entry, "options", text)
	}
	if len(src.Headers) > 0 {
		headers := block()
		for _, name := range slices.Sorted(maps.Keys(src.Headers)) {
			put(headers, name, strings.ToValidUTF8(src.Headers[name], "?"))
		}
		put(entry, "headers", headers)
	}
	return s.write(file, func(w io.Writer) error {
		_, err := io.WriteString(w, src.Text)
		return err
	})
}
