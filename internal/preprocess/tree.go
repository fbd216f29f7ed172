package preprocess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/csource"
)

// A file may be included twice, under different macros, so each inclusion is a visit of its own, and the visits
// form a tree. Most are known from the text. The others stay closed until a preprocessor has been seen to reach them:
// a file that a macro names, a file within itself, and a second visit to a file that has a guard.

// A visit is one inclusion of a file.
type visit struct {
	*csource.File
	// first is the number of the witness of its first directive, after which the others follow.
	first int
	sites map[int]*site // by the index of their directive
}

// A site is an #include in a visit.
type site struct {
	csource.Directive
	// number is that of the witness that the file is entered, or that a closed site is reached.
	number int
	// from holds the visits that lead to it, with its own last.
	from   []*visit
	file   *csource.File // nil until it is found
	visit  *visit        // nil while it is closed
	failed error         // why it cannot be followed
}

type tree struct {
	name   string
	finder *csource.Finder
	root   *visit
	closed []*site
	// files holds each file that has been visited, and visited their identities.
	files   []*csource.File
	visited map[int]bool
	count   int // of witnesses
}

// A file is visited again unasked only while there are fewer than eagerWitnesses, and never beyond witnessLimit.
const (
	eagerWitnesses = 50_000
	witnessLimit   = 2_000_000
)

func newTree(src Source) (*tree, error) {
	t := &tree{name: src.Name, finder: &csource.Finder{Folders: src.Options.Includes}, visited: map[int]bool{}}
	var err error
	t.root, err = t.open(csource.NewFile(src.Options.Prelude()+csource.Line(1, src.Name)+src.Text), nil)
	return t, err
}

// depthLimit is clang's, on the nesting of includes.
const depthLimit = 200

func (t *tree) open(f *csource.File, from []*visit) (*visit, error) {
	if err := t.balanced(f); err != nil {
		return nil, err
	}
	if len(from) >= depthLimit || t.count > witnessLimit {
		return nil, fmt.Errorf("its includes nest more than %d deep, or have more than %d directives", depthLimit, witnessLimit)
	}
	v := &visit{File: f, first: t.count, sites: map[int]*site{}}
	t.count += len(f.Directives)
	if !t.visited[f.Identity] {
		t.visited[f.Identity], t.files = true, append(t.files, f)
	}
	from = append(slices.Clip(from), v)
	for i, d := range f.Directives {
		if !d.Includes() {
			continue
		}
		at := &site{Directive: d, number: v.first + i, from: from}
		v.sites[i] = at
		if d.Header() != "" {
			at.file, at.failed = t.find(at, d.Header())
		}
		if at.file != nil && t.eager(at) {
			at.visit, at.failed = t.open(at.file, from)
		}
		if at.visit == nil {
			t.closed = append(t.closed, at)
		}
	}
	return v, nil
}

// eager reports whether a site is likely enough to bring in its file that it is opened before it is reached.
func (t *tree) eager(at *site) bool {
	f := at.file
	if !t.visited[f.Identity] {
		return true
	}
	within := slices.ContainsFunc(at.from, func(v *visit) bool { return v.Identity == f.Identity })
	return t.count < eagerWitnesses && !within && !f.Once() && f.Guard() == ""
}

func (t *tree) find(at *site, header string) (*csource.File, error) {
	in := at.from[len(at.from)-1].File
	if at.Name != "include" || !csource.IsHeader(header) {
		return nil, fmt.Errorf("%s: fusec cannot follow %v", t.place(in, at.Directive), at.Directive)
	}
	f, rival, err := t.finder.Find(header, in)
	switch {
	case err != nil:
		return nil, err
	case f == nil:
		return nil, fmt.Errorf("%s: the file %s is not found in the include folders", t.place(in, at.Directive), header)
	case rival != "":
		return nil, fmt.Errorf("%s: drivers differ on whether %s is %s or %s; rename one", t.place(in, at.Directive), header, f.Path, rival)
	}
	return f, nil
}

// follow takes a closed site that has been reached one step on, given what a macro that names its file expands to.
func (t *tree) follow(at *site, expansion string) (err error) {
	if at.failed != nil {
		return at.failed
	}
	if at.file == nil {
		at.file, err = t.find(at, strings.TrimSpace(expansion))
		if err != nil {
			return err
		}
	}
	t.closed = slices.DeleteFunc(t.closed, func(other *site) bool { return other == at })
	at.visit, err = t.open(at.file, at.from)
	return err
}

// balanced fails unless the conditionals of a file end in it.
func (t *tree) balanced(f *csource.File) error {
	var open []csource.Directive
	for _, d := range f.Directives {
		switch {
		case d.Opens():
			open = append(open, d)
		case len(open) == 0 && (d.Continues() || d.Name == "endif"):
			return fmt.Errorf("%s: #%s without #if", t.place(f, d), d.Name)
		case d.Name == "endif":
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("%s: #%s without #endif", t.place(f, open[0]), open[0].Name)
	}
	return nil
}

// place returns the file and the line of a directive, for a message.
func (t *tree) place(f *csource.File, d csource.Directive) string {
	at := csource.Positions(f.Path, f.Text[:d.Start])
	if last := at[len(at)-1]; last.File != "" {
		return fmt.Sprint(last.File, ":", last.Line)
	}
	return t.name
}

// certain reports whether every preprocessor reaches every witness.
func (t *tree) certain() bool {
	return len(t.closed) == 0 && !slices.ContainsFunc(t.files, func(f *csource.File) bool {
		return f.Once() || slices.ContainsFunc(f.Directives, csource.Directive.Opens)
	})
}

func (t *tree) all() witnesses {
	reached := witnesses{}
	for number := range t.count {
		reached[number] = ""
	}
	return reached
}

// directives calls f on each directive of each file that has been visited.
func (t *tree) directives(f func(csource.Directive)) {
	for _, file := range t.files {
		for _, d := range file.Directives {
			f(d)
		}
	}
}
