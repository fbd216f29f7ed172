package csource

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/fusec/fusec/internal/textfile"
)

// A File is a source, or a file that it includes.
type File struct {
	// Path is where it was found, spelled as a compiler would; "" for a source.
	Path string
	// Name is its path from the include folder in which, or under which, it was found; "" if there is none.
	Name       string
	Text       string
	Directives []Directive
	// Identity is the same for all paths to one file.
	Identity int
}

// NewFile returns a source as a File.
func NewFile(text string) *File { return &File{Text: text, Directives: Directives(text)} }

// Once reports whether the file has a #pragma once.
func (f *File) Once() bool { return slices.ContainsFunc(f.Directives, Directive.IsOnce) }

// HidesIncludes reports whether a macro names a file that the file includes.
func (f *File) HidesIncludes() bool {
	return slices.ContainsFunc(f.Directives, func(d Directive) bool { return d.Includes() && d.Header() == "" })
}

// Guard returns the name of the macro that, if it is defined, leaves nothing of the file; or "".
func (f *File) Guard() string {
	n := len(f.Directives)
	if n < 2 {
		return ""
	}
	depth := 0
	for i, d := range f.Directives {
		switch {
		case d.Opens():
			depth++
		case d.Name == "endif":
			depth--
		}
		if depth == 1 && d.Continues() || (depth == 0) != (i == n-1) {
			return ""
		}
	}
	first := f.Directives[0]
	for range Tokens(f.Text[:first.Start] + "\n" + f.Text[f.Directives[n-1].End:]) {
		return ""
	}
	words := slices.DeleteFunc(slices.Clone(first.Args), func(t Token) bool { return t.Text == "(" || t.Text == ")" })
	switch {
	case first.Name == "ifndef":
		return first.Word()
	case first.Name == "if" && len(words) == 3 && words[0].Text == "!" && words[1].Text == "defined":
		return words[2].Text
	}
	return ""
}

// A Finder finds included files, and reads each once.
type Finder struct {
	// Folders are those of the -I options.
	Folders []string
	files   map[[2]string]*File
	known   []os.FileInfo // by Identity, less one
}

// Find returns the file that another includes by a name in quotes or brackets, or nil if there is none. It looks
// beside the including file, for a name in quotes; then in the folders; then in the working folder.
//
// Drivers disagree on whether the working folder comes first or last. If that matters, rival is the path there.
func (s *Finder) Find(header string, from *File) (found *File, rival string, err error) {
	found, near, err := s.candidates(header, from)
	if near != nil && !s.interchangeable(found, near, map[[2]int]bool{}) {
		rival = near.Path
	}
	return found, rival, err
}

// candidates returns the file that is found; and, if that is in one of the folders, any in the working folder.
func (s *Finder) candidates(header string, from *File) (found, near *File, err error) {
	name := header[1 : len(header)-1]
	if filepath.IsAbs(name) {
		found, err = s.read(name, "")
		return found, nil, err
	}
	if header[0] == '"' && from.Path != "" {
		short := ""
		if from.Name != "" {
			short = path.Join(path.Dir(from.Name), name)
		}
		folder, _ := filepath.Split(from.Path)
		found, err = s.read(folder+name, short)
		if found != nil || err != nil {
			return found, nil, err
		}
	}
	near, nearErr := s.read("./"+name, "")
	for _, folder := range s.Folders {
		if !os.IsPathSeparator(folder[len(folder)-1]) {
			folder += "/"
		}
		found, err = s.read(folder+name, path.Clean(name))
		if err != nil {
			return nil, nil, err
		} else if found != nil {
			return found, near, nil
		}
	}
	return near, nil, nearErr
}

// interchangeable reports whether two files mean the same, as the copies in a saved graph and their originals do.
func (s *Finder) interchangeable(a, b *File, assumed map[[2]int]bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	pair := [2]int{a.Identity, b.Identity}
	if a.Identity == b.Identity || assumed[pair] {
		return true
	}
	assumed[pair] = true
	differs := func(d Directive) bool {
		if !d.Includes() {
			return false
		}
		x, _, _ := s.candidates(d.Header(), a)
		y, _, _ := s.candidates(d.Header(), b)
		return !s.interchangeable(x, y, assumed)
	}
	return a.Text == b.Text && !a.HidesIncludes() && !slices.ContainsFunc(a.Directives, differs)
}

func (s *Finder) read(location, name string) (*File, error) {
	key := [2]string{location, name}
	if f, ok := s.files[key]; ok {
		return f, nil
	}
	info, err := os.Stat(location)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr,nilnil // the search goes on
	}
	text, err := textfile.Read(location)
	if err != nil {
		return nil, fmt.Errorf("reading an included file: %w", err)
	}
	f := NewFile(Clean(text))
	f.Path = location
	if filepath.IsLocal(name) {
		f.Name = name
	}
	f.Identity = 1 + slices.IndexFunc(s.known, func(other os.FileInfo) bool { return os.SameFile(info, other) })
	if f.Identity == 0 {
		s.known = append(s.known, info)
		f.Identity = len(s.known)
	}
	if s.files == nil {
		s.files = map[[2]string]*File{}
	}
	s.files[key] = f
	return f, nil
}

// Reachable returns the files that some others may include by name, under whatever conditions, and those others.
// It leaves out what cannot be found or read.
func (s *Finder) Reachable(roots ...*File) []*File {
	type key struct {
		identity int
		name     string
	}
	all, seen := slices.Clone(roots), map[key]bool{}
	for i := 0; i < len(all); i++ {
		for _, d := range all[i].Directives {
			if !d.Includes() || d.Header() == "" {
				continue
			}
			f, _, _ := s.Find(d.Header(), all[i])
			if f != nil && !seen[key{f.Identity, f.Name}] {
				seen[key{f.Identity, f.Name}] = true
				all = append(all, f)
			}
		}
	}
	return all
}
