package program

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/preprocess"
)

// A translationUnit is the source of a program, or one of those that are linked to make it.
type translationUnit struct {
	source  Source
	options options.Options
	headers string // a temporary folder
}

// newTranslationUnit checks a source, which gets a name if it has none.
func newTranslationUnit(src Source, name string) (*translationUnit, error) {
	src.Name, src.Text, src.Headers = cmp.Or(src.Name, name), csource.Clean(src.Text), maps.Clone(src.Headers)
	if strings.Contains(src.Text, "\x00") {
		return nil, fault.Invalid("%s has NUL bytes; if it is UTF-16, save it as UTF-8", src.Name)
	}
	opts, err := options.Parse(src.Options)
	if err != nil {
		return nil, fault.Invalid("%s: %w", src.Name, err)
	}
	return &translationUnit{source: src, options: opts}, nil
}

// placeHeaders puts the unit's headers and include folders where a driver finds them.
func (u *translationUnit) placeHeaders() (err error) {
	if len(u.source.Headers) > 0 {
		u.headers, err = u.options.AddHeaders(u.source.Headers)
		if err != nil {
			return fault.Invalid("%s: %w", u.source.Name, err)
		}
	}
	u.options.LinkIncludes()
	return nil
}

// forDriver returns what the driver is given for the user's source, or for a text made from it.
func (u *translationUnit) forDriver(added numerics.Strictness, text string) (source, flags string) {
	return u.options.Prelude() + added.Prelude + csource.Line(1, u.source.Name) + text + "\n", u.options.Driver() + " -cl-kernel-arg-info" + added.Options
}

// forFrontEnd returns such a text as the driver sees it. The sealed names count as undefined: where the driver has a
// macro for one, clang has a function.
func (u *translationUnit) forFrontEnd(ctx context.Context, d *Builder, text string, sealed []string) (frontend.Source, error) {
	if d.Info().NoLong {
		return frontend.Source{}, errors.New("the device has no 64-bit integers, which generated code needs")
	}
	command, err := d.clang(u.options)
	if err != nil {
		return frontend.Source{}, err
	}
	device := d.preprocessor(u.options)
	ask := device.Macros
	device.Macros = func(names []string) (map[string]string, error) {
		return ask(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(sealed, name) }))
	}
	text, err = preprocess.ForClang(ctx, command, device, preprocess.Source{Name: u.source.Name, Text: text, Options: u.options})
	rest := u.options
	rest.Defines, rest.Includes = nil, nil
	return frontend.Source{Name: u.source.Name, Text: text, Options: rest.String(), NoDouble: d.lacksDouble()}, err
}

// settle returns such a text with only the branches that the driver takes, and the files that it includes.
func (u *translationUnit) settle(ctx context.Context, d *Builder, text string) (preprocess.Settled, error) {
	command, _ := d.clang(u.options) // without clang, the driver is asked for all
	return preprocess.ForDriver(ctx, command, d.preprocessor(u.options), preprocess.Source{Name: u.source.Name, Text: text, Options: u.options})
}

// standalone returns what the driver is given for such a text, in a form that needs no other file.
func (u *translationUnit) standalone(ctx context.Context, d *Builder, added numerics.Strictness, text string) (bundle.Program, error) {
	finder := csource.Finder{Folders: u.options.Includes}
	whole, err := finder.Inline(text)
	if err != nil {
		var settled preprocess.Settled
		settled, err = u.settle(ctx, d, text)
		whole = settled.Text
	}
	if err != nil {
		return bundle.Program{}, fault.Invalid("a bundle cannot hold %s: %w", u.source.Name, err)
	}
	alone := *u
	alone.options.Includes = nil
	source, flags := alone.forDriver(added, whole)
	return bundle.Program{Source: source, Options: flags}, nil
}

// files returns the source, with the definitions of its options, and the files that it may include.
func (u *translationUnit) files(ctx context.Context, d *Builder) []*csource.File {
	finder := csource.Finder{Folders: u.options.Includes}
	files := finder.Reachable(csource.NewFile(u.options.Prelude() + u.source.Text))
	if slices.ContainsFunc(files, (*csource.File).HidesIncludes) {
		settled, _ := u.settle(ctx, d, u.source.Text) // what cannot be told is left out
		files = finder.Reachable(append(files, settled.Files...)...)
	}
	return files
}

// portable returns the source with the files that it finds in its include folders among its Headers.
func (u *translationUnit) portable(ctx context.Context, d *Builder) Source {
	src := u.source
	src.Headers = maps.Clone(src.Headers)
	found := map[string]string{}
	for _, f := range u.files(ctx, d) {
		if other, ok := found[f.Name]; ok && other != f.Text {
			return src // one name for two files, which only their folders tell apart
		}
		if f.Name != "" {
			found[f.Name] = f.Text
		}
	}
	if len(found) > 0 {
		maps.Copy(found, src.Headers)
		src.Headers = found
	}
	return src
}
