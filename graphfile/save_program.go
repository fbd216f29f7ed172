package graphfile

import (
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/textfile"
)

func (s *saver) savePrograms() error {
	for _, n := range s.IR.Nodes {
		if k := s.Kernels[n]; k != nil && s.programs[k.Program()] == "" {
			if err := s.saveProgram(k.Program()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *saver) saveProgram(p *fusec.Program) error {
	src := p.Source()
	name := s.programNames.take(strings.TrimSuffix(filepath.Base(src.Name), filepath.Ext(src.Name)))
	file := s.companion(name + ".cl")
	entry := block("name", name, "file", file)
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
	opts, err := options.Parse(src.Options)
	if err != nil {
		return err
	}
	for i, dir := range opts.Includes { // they stay, for what findHeaders cannot follow
		if opts.Includes[i], err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	if text := opts.Escaped(); text != "" {
		put(entry, "options", text)
	}
	if found := findHeaders(src, opts.Includes); len(found) > 0 {
		headers := block()
		for _, name := range slices.Sorted(maps.Keys(found)) {
			put(headers, name, strings.ToValidUTF8(found[name], "?"))
		}
		put(entry, "headers", headers)
	}
	return s.write(file, func(w io.Writer) error {
		_, err := io.WriteString(w, src.Text)
		return err
	})
}

var inclusion = regexp.MustCompile(`(?m)^\s*#\s*include\s*["<]([^">\n]+)`)

// findHeaders returns a source's headers, and the files that it includes from some folders, so that the
// saved graph also loads on another machine.
func findHeaders(src fusec.Source, folders []string) map[string]string {
	found, seen := map[string]string{}, map[string]bool{}
	maps.Copy(found, src.Headers)
	var visit func(text, dir string)
	visit = func(text, dir string) {
		for _, m := range inclusion.FindAllStringSubmatch(text, -1) {
			for _, name := range []string{path.Join(dir, m[1]), path.Clean(m[1])} {
				if seen[name] || !filepath.IsLocal(name) || path.IsAbs(m[1]) {
					continue
				}
				seen[name] = true
				for _, folder := range folders {
					if _, have := found[name]; have {
						break
					} else if text, err := textfile.Read(filepath.Join(folder, name)); err == nil {
						found[name] = text
					}
				}
				visit(found[name], path.Dir(name))
			}
		}
	}
	visit(src.Text, "")
	return found
}
