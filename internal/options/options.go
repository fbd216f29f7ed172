// Package options reads OpenCL build options.
package options

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/csource"
)

// Options are the build options of a program, by what they affect.
type Options struct {
	Defines  []string // NAME or NAME=TEXT
	Includes []string
	// Std is the language version, such as "CL2.0", or "" for the driver's default.
	Std string
	// Math holds, sorted, the options that may change results and that generated code must get too.
	Math []string
	// Other holds the options that matter only while the source is read.
	Other []string
}

var (
	sourceOnly = []string{
		"-w", "-Werror", "-g", "-cl-kernel-arg-info", "-cl-single-precision-constant",
		"-cl-strict-aliasing", "-cl-uniform-work-group-size", "-cl-nv-verbose",
	}
	forClang = []string{"-cl-single-precision-constant", "-cl-fast-relaxed-math", "-cl-finite-math-only"}
	// A driver splits its options again, so none may have a space or a quote in it.
	clOption = regexp.MustCompile(`^-cl-[a-z][\w-]*(?:=[\w.,+-]+)?$`)
	standard = regexp.MustCompile(`^-cl-std=(?i:CL(?:\d\.\d|C\+\+[\d.]*)?)$`)
	macro    = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*(?:\([\w\s,.]*\))?(?:=|$)`)
)

// Parse reads options as drivers do. It refuses any that is not OpenCL's own or a vendor's -cl- one.
func Parse(text string) (Options, error) {
	var o Options
	words, err := split(text)
	if err != nil {
		return o, fmt.Errorf("build options %q: %w", text, err)
	}
	for i := 0; i < len(words); i++ {
		switch w := words[i]; {
		case strings.HasPrefix(w, "-D"), strings.HasPrefix(w, "-I"):
			value := w[2:]
			if value == "" && i+1 < len(words) {
				i++
				value = words[i]
			}
			switch {
			case value == "" || strings.ContainsAny(value, "\n\r\x00"):
				return o, fmt.Errorf("build option %s needs a value on one line", w[:2])
			case w[1] == 'D' && (!macro.MatchString(value) || strings.HasSuffix(strings.TrimSpace(value), `\`)):
				return o, fmt.Errorf("build option -D takes NAME or NAME=TEXT, with no backslash at its end, not %q", value)
			case w[1] == 'D':
				o.Defines = append(o.Defines, value)
			default:
				o.Includes = append(o.Includes, value)
			}
		case standard.MatchString(w):
			o.Std = w[len("-cl-std="):]
		case slices.Contains(sourceOnly, w):
			o.Other = append(o.Other, w)
		case clOption.MatchString(w) && !strings.HasPrefix(w, "-cl-std"):
			o.Math = append(o.Math, w)
		default:
			return o, fmt.Errorf("%q is not an OpenCL build option", w)
		}
	}
	slices.Sort(o.Math)
	o.Math = slices.Compact(o.Math)
	return o, nil
}

// MayInclude reports whether what a source means may depend on other files.
func MayInclude(source string) bool {
	return slices.ContainsFunc(csource.Directives(source), csource.Directive.Includes) || csource.Mentions(source, "__has_include")
}

// FindBeside lets a source that includes files find them in its own folder, as a C compiler would.
func (o *Options) FindBeside(path, source string) {
	if MayInclude(source) {
		o.Includes = slices.Insert(o.Includes, 0, filepath.Dir(path))
	}
}

// AddHeaders writes files to a new temporary folder, and searches that first. The caller removes it.
func (o *Options) AddHeaders(files map[string]string) (dir string, err error) {
	dir, err = os.MkdirTemp("", "fusec")
	if err != nil {
		return "", err
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if !filepath.IsLocal(name) {
			return dir, fmt.Errorf("the header name %q is not a plain relative path", name)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(csource.Clean(text)), 0o600)); err != nil {
			return dir, err
		}
	}
	o.Includes = slices.Insert(o.Includes, 0, dir)
	return dir, nil
}

// LinkIncludes replaces each include folder that has a space or a quote in its path by a link to it in the
// cache's folder, or else the user's, where it can: PoCL splits options at spaces, even inside quotes.
func (o *Options) LinkIncludes() {
	home := cache.Dir()
	if base, err := os.UserCacheDir(); err == nil && (home == "" || strings.ContainsAny(home, awkward)) {
		home = filepath.Join(base, "fusec")
	}
	for i := 0; home != "" && i < len(o.Includes); i++ {
		dir, err := filepath.Abs(o.Includes[i])
		if err != nil || !strings.ContainsAny(o.Includes[i], awkward) {
			continue
		}
		link, _ := filepath.Abs(filepath.Join(home, "include", fmt.Sprintf("%.12x", sha256.Sum256([]byte(dir)))))
		_ = os.MkdirAll(filepath.Dir(link), 0o700)
		_ = os.Symlink(dir, link) // it may be there already
		if target, _ := os.Readlink(link); target == dir {
			o.Includes[i] = link
		}
	}
}

const awkward = " \t\"'"

// asPath keeps a compiler from taking a folder for a flag (-), a file of more flags (@), or its system root (=).
func asPath(dir string) string {
	if strings.IndexAny(dir, "-@=") == 0 {
		return "./" + dir
	}
	return dir
}

// String returns text that Parse reads as o.
func (o Options) String() string {
	words := slices.Concat(o.Math, o.Other)
	if o.Std != "" {
		words = append(words, "-cl-std="+o.Std)
	}
	for _, d := range o.Defines {
		words = append(words, "-D"+d)
	}
	for _, dir := range o.Includes {
		words = append(words, "-I"+dir)
	}
	for i, w := range words {
		words[i] = quote(w)
	}
	return strings.Join(words, " ")
}

// Escaped is String for a graph file, which would replace a ${. A word that has one is in single quotes.
func (o Options) Escaped() string { return strings.ReplaceAll(o.String(), "${", "$''{") }

// Prelude returns the definitions as source text, which every driver reads alike, spaces and quotes included.
func (o Options) Prelude() string {
	var b strings.Builder
	for _, d := range o.Defines {
		name, text, ok := strings.Cut(d, "=")
		if !ok {
			text = "1"
		}
		bare, _, _ := strings.Cut(name, "(")
		fmt.Fprintf(&b, "#undef %s\n#define %s %s\n", bare, name, text)
	}
	return b.String()
}

// Driver returns the options for a driver that is given the Prelude with the source.
func (o Options) Driver() string {
	words := slices.Concat(o.Math, o.Other)
	if o.Std != "" {
		words = append(words, "-cl-std="+o.Std)
	}
	for _, dir := range o.Includes {
		dir = asPath(dir)
		if strings.Contains(dir, `"`) {
			continue // no link could be made, and what follows the quote would be read as options
		} else if strings.ContainsAny(dir, " \t") {
			dir = `"` + dir + `"`
		}
		words = append(words, "-I", dir)
	}
	return strings.Join(words, " ")
}

// Clang returns the arguments for a clang that is given the Prelude with the source.
func (o Options) Clang() []string {
	args := []string{"-cl-std=CL1.2"}
	if o.Std != "" {
		args[0] = "-cl-std=" + o.Std
	}
	for _, w := range slices.Concat(o.Math, o.Other) {
		if slices.Contains(forClang, w) {
			args = append(args, w)
		}
	}
	for _, dir := range o.Includes {
		args = append(args, "-I"+asPath(dir))
	}
	return args
}
