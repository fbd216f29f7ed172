//go:build linux

package compiler

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sys/unix"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/spirv"
)

// The kinds of part, as in program.h.
const (
	partSource = iota
	partBinary
	partLink
	partModule
)

// A recipe is how the program made one of its cl_programs.
type recipe struct {
	Units  []unit
	Linked bool
}

// A unit is a source or a module that the driver has compiled, in some folder and at some time.
type unit struct {
	Text, Options, Folder string
	Built                 time.Time
	Headers               map[string]string
	IsModule              bool
	Constants             map[uint32][]byte
}

var errUnknownBinary = errors.New("it was loaded from a binary whose source fusec has not seen; " +
	"if the program keeps a cache of binaries, clear that and run it once under fusec exec")

// readRecipe takes each binary for the sources that an earlier run has made it of.
func readRecipe(data []byte) (whole recipe, _ error) {
	r := &reader{data: data}
	for len(r.data) > 0 && !r.bad {
		kind, u := r.number(), readUnit(r)
		switch kind {
		case partSource, partModule:
			u.IsModule = kind == partModule
			whole.Units = append(whole.Units, u)
		case partLink:
			whole.Linked = true
			if extra := lo.Without(strings.Fields(u.Options), "-create-library", "-enable-link-options"); len(extra) > 0 {
				return whole, fmt.Errorf("it is linked with %s, which may change what it computes", strings.Join(extra, " "))
			}
		case partBinary:
			var known recipe
			if !cache.For("source of a binary", u.Text).Load(&known) {
				return whole, errUnknownBinary
			}
			if !known.covers(u.Options) {
				return whole, fmt.Errorf("its binary is built with %q, and was made without", u.Options)
			}
			whole.Units, whole.Linked = append(whole.Units, known.Units...), whole.Linked || known.Linked
		}
	}
	if r.bad || len(whole.Units) == 0 {
		return whole, errMalformed
	}
	return whole, nil
}

func readUnit(r *reader) unit {
	u := unit{Text: r.text(), Options: r.text(), Folder: r.text(), Built: time.Unix(r.number(), r.number()), Headers: map[string]string{}}
	u.Constants = map[uint32][]byte{}
	for list := (&reader{data: r.bytes()}); len(list.data) > 0 && !list.bad; {
		number := uint32(list.number())
		u.Constants[number] = list.bytes()
	}
	for range r.count() {
		name, kind, text := r.text(), r.number(), r.text()
		r.bad = r.bad || kind != partSource
		if _, taken := u.Headers[name]; !taken { // the first of a name counts
			u.Headers[name] = withoutEnd(text)
		}
	}
	return u
}

// withoutEnd drops the NUL that some programs count in a source's length.
func withoutEnd(text string) string { return strings.TrimRight(text, "\x00") }

// covers reports whether some options ask for no arithmetic that the recipe's own do not.
func (r recipe) covers(text string) bool {
	asked, err := options.Parse(text)
	return err == nil && lo.EveryBy(r.Units, func(u unit) bool {
		own, _ := options.Parse(u.Options) // a unit with bad options is refused later
		return lo.Every(own.Math, asked.Math)
	})
}

// rememberSource keeps the recipe of a binary that the program has asked the driver for.
func rememberSource(message *reader) {
	binary := message.text()
	if r, err := readRecipe(message.bytes()); err == nil {
		cache.For("source of a binary", binary).Store(r)
	}
}

// sources returns what fusec is to build, and a digest of all that this depends on. It fails unless that is
// certainly what the driver has read.
func (r recipe) sources() (all []program.Source, digest string, _ error) {
	hash := sha256.New()
	fmt.Fprint(hash, r.Linked)
	for _, u := range r.Units {
		src := program.Source{Text: withoutEnd(u.Text), Headers: u.Headers}
		opts, err := options.Parse(u.Options)
		if err != nil {
			return nil, "", err
		}
		if u.IsModule != r.hasModules() {
			return nil, "", errors.New("it is linked of both SPIR-V and source")
		} else if u.IsModule {
			fmt.Fprintf(hash, "%x %q %v", sha256.Sum256([]byte(u.Text)), u.Options, u.Constants)
			continue
		}
		var included []string
		if options.MayInclude(src.Text) {
			included, err = u.findIncluded(&opts)
		} else {
			opts.Includes = nil
		}
		if err != nil {
			return nil, "", err
		}
		src.Options = opts.String()
		fmt.Fprintf(hash, "%q %q %q %q", src.Text, src.Options, src.Headers, included)
		all = append(all, src)
	}
	return all, fmt.Sprintf("%x", hash.Sum(nil)), nil
}

func (r recipe) hasModules() bool { return lo.SomeBy(r.Units, func(u unit) bool { return u.IsModule }) }

// modules returns those that have kernels. A kernel that calls into another module cannot be read.
func (r recipe) modules() (all []program.Module, _ error) {
	if !r.hasModules() {
		return nil, nil
	}
	for _, u := range r.Units {
		code, err := spirv.Parse([]byte(u.Text))
		if err == nil && len(u.Constants) > 0 {
			code, err = code.Specialize(u.Constants)
		}
		if err != nil {
			return nil, err
		}
		if code.Kernels != nil {
			all = append(all, program.Module{Name: "the module", Code: code, Options: u.Options, Borrowed: true})
		}
	}
	return all, lo.Ternary(all == nil, errors.New("it has no kernel"), nil)
}

// findIncluded makes the folders of some options absolute, and returns the texts of the files that the unit may include.
func (u unit) findIncluded(opts *options.Options) ([]string, error) {
	opts.Includes = lo.Map(append(opts.Includes, "."), func(folder string, _ int) string {
		return lo.Ternary(filepath.IsAbs(folder), folder, filepath.Join(u.Folder, folder))
	})
	last, err := u.included(opts.Includes)
	if err != nil {
		return nil, err
	}
	first, err := u.included(slices.Insert(slices.Clone(opts.Includes), 0, u.Folder))
	if err == nil && !slices.Equal(first, last) {
		err = errAmbiguous
	}
	return last, err
}

var errAmbiguous = errors.New("it includes a file that both the working folder and another have, and drivers differ in which they take")

func (u unit) included(folders []string) (texts []string, _ error) {
	roots := []*csource.File{csource.NewFile(u.Text)}
	for _, name := range slices.Sorted(maps.Keys(u.Headers)) {
		roots = append(roots, csource.NewFile(u.Headers[name]))
	}
	finder := csource.Finder{Folders: folders}
	for _, f := range finder.Reachable(roots...) {
		if f.HidesIncludes() {
			return nil, errors.New("a macro names a file that it includes, so fusec cannot tell that the file is still what the driver read")
		}
		for _, d := range lo.Filter(f.Directives, func(d csource.Directive, _ int) bool { return d.Includes() }) {
			if _, rival, _ := finder.Find(d.Header(), f); rival != "" {
				return nil, errAmbiguous
			}
		}
		if f.Path != "" && changedSince(f.Path, u.Built) {
			return nil, fmt.Errorf("it includes %s, which has changed since the program was built", f.Path)
		}
		texts = append(texts, f.Text)
	}
	slices.Sort(texts)
	return slices.Compact(texts), nil
}

// changedSince goes by the time of the last change of status, which no program can set back. A link has its own.
func changedSince(path string, t time.Time) bool {
	var file, link unix.Stat_t
	return unix.Stat(path, &file) != nil || unix.Lstat(path, &link) != nil ||
		time.Unix(file.Ctim.Unix()).After(t) || time.Unix(link.Ctim.Unix()).After(t)
}

// An origin is one of the program's cl_programs, as far as fusec can make it again.
type origin struct {
	recipe  recipe
	sources []program.Source
	digest  string
	err     error // why it cannot
}

func readOrigin(data []byte) *origin {
	o := &origin{}
	o.recipe, o.err = readRecipe(data)
	if o.err == nil {
		o.sources, o.digest, o.err = o.recipe.sources()
	}
	return o
}

// recheck fails if a file has changed while fusec was reading the sources.
func (o *origin) recheck() error {
	if o.sources == nil {
		return nil
	}
	_, digest, err := o.recipe.sources()
	if err == nil && digest != o.digest {
		err = errors.New("a file that a program includes has changed")
	}
	return err
}
