package frontend

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/textfile"
)

// clang must take the same branches of the preprocessor as the device's compiler does. Drivers define
// macros that no query lists, so the device is asked about each name that the source might test.

var (
	continuation = regexp.MustCompile(`\\\r?\n`)
	comment      = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"`)
	conditional  = regexp.MustCompile(`(?m)^\s*#\s*(?:el)?if(?:n?def)?\b(.*)`)
	definition   = regexp.MustCompile(`(?m)^\s*#\s*define\s+(\w+)(.*)`)
	inclusion    = regexp.MustCompile(`(?m)^\s*#\s*include\s*["<]([^">\n]+)`)
	identifier   = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	// These have values that differ from device to device, and are also used outside conditions.
	deviceValue = regexp.MustCompile(`\b(?:__OPENCL_\w+|__ENDIAN_LITTLE__|__IMAGE_SUPPORT__|FP_ILOGB\w+)`)
	// These belong to the preprocessor itself.
	operator = regexp.MustCompile(`^(?:defined|true|false|__has_\w+|__(?:FILE|LINE|COUNTER|DATE|TIME|VA_ARGS|VA_OPT)__|_Pragma)$`)
	// A definition of this kind means the same to clang as to the driver.
	arithmetic = regexp.MustCompile(`^(?:[-+*/()<>|&\s]|\d[\w.]*)*$`)
)

const includeLimit = 1000

// gather returns the text of the source and of every file that it might include, without comments.
func gather(src Source, opts options.Options) (_ string, tooLarge error) {
	var all strings.Builder
	seen := map[string]bool{}
	var add func(text, dir string)
	add = func(text, dir string) {
		text = continuation.ReplaceAllString(text, "")
		all.WriteString(comment.ReplaceAllString(text, " ") + "\n")
		for _, m := range inclusion.FindAllStringSubmatch(text, -1) {
			for _, in := range append([]string{dir, ""}, opts.Includes...) {
				path := filepath.Join(in, m[1])
				if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || seen[path] || len(seen) > includeLimit {
					continue
				}
				seen[path] = true
				if included, err := textfile.Read(path); err == nil {
					add(included, filepath.Dir(path))
				} else if errors.Is(err, textfile.ErrTooLarge) {
					tooLarge = err
				}
			}
		}
	}
	add(opts.Prelude()+src.Text, "")
	return all.String(), tooLarge
}

// testedNames returns the names on which a conditional may depend, directly or through other macros.
func testedNames(text string) []string {
	bodies := map[string]string{}
	for _, m := range definition.FindAllStringSubmatch(text, -1) {
		bodies[m[1]] += " " + m[2]
	}
	names := map[string]bool{}
	var add func(text string)
	add = func(text string) {
		for _, name := range identifier.FindAllString(text, -1) {
			if !names[name] && !operator.MatchString(name) {
				names[name] = true
				add(bodies[name])
			}
		}
	}
	for _, m := range conditional.FindAllStringSubmatch(text, -1) {
		add(m[1])
	}
	add(strings.Join(deviceValue.FindAllString(text, -1), " "))
	return slices.Sorted(maps.Keys(names))
}

// deviceMacros returns directives that make those names what they are on the device.
func deviceMacros(src Source, opts options.Options) (string, error) {
	text, err := gather(src, opts)
	if err != nil {
		return "", err
	}
	names := testedNames(text)
	if src.Macros == nil || len(names) == 0 {
		return "", nil
	}
	defined, err := src.Macros(names)
	if err != nil {
		return "", fmt.Errorf("asking the device for its macros: %w", err)
	}
	var b strings.Builder
	for _, name := range names {
		switch text, ok := defined[name]; {
		case !ok:
			fmt.Fprintf(&b, "#undef %s\n", name)
		case arithmetic.MatchString(text):
			fmt.Fprintf(&b, "#undef %s\n#define %[1]s %s\n", name, text)
		default: // it expands to the driver's internals; that it is defined is all that carries over
			fmt.Fprintf(&b, "#ifndef %s\n#define %[1]s %[1]s\n#endif\n", name)
		}
	}
	return b.String(), nil
}
