package options

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// An include is looked for only outside comments and strings.
	includeLine = regexp.MustCompile(`(?m)//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|^[ \t]*#[ \t]*include\b[ \t]*(?:"([^"\n]*)"|<([^>\n]*)>|(\w))`)
	pragmaOnce  = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b`)
)

// inlineLimit bounds a source with its includes in it.
const inlineLimit = 64 << 20

// Inline returns a source with the text of each file that it includes in place of the directive, so that it builds
// anywhere. A file that is not found stays included: it may be under a condition that is false.
func (o Options) Inline(source string) (string, error) {
	in := &inliner{dirs: o.Includes, numbers: map[string]int{}}
	err := in.add(source, nil)
	return in.String(), err
}

type inliner struct {
	strings.Builder
	dirs    []string
	numbers map[string]int // of the files that are included once
}

// add adds the text of the last of some files, each of which includes the next.
func (in *inliner) add(text string, open []string) error {
	done := 0
	for _, m := range includeLine.FindAllStringSubmatchIndex(text, -1) {
		start, end := max(m[2], m[4]), max(m[3], m[5])
		switch {
		case m[6] >= 0:
			return fmt.Errorf("a macro names an included file, in %q", strings.TrimSpace(strings.SplitN(text[m[0]:], "\n", 2)[0]))
		case in.Len() > inlineLimit:
			return fmt.Errorf("with its includes it has more than %d MiB", inlineLimit>>20)
		case start < 0:
			continue
		}
		path, data := in.find(text[start:end], open)
		if path == "" {
			continue
		}
		in.WriteString(text[done:m[0]])
		if done = m[1]; slices.Contains(open, path) { // its guard would have left it empty
			continue
		}
		inner := strings.TrimPrefix(string(data), "\ufeff") + "\n"
		if pragmaOnce.MatchString(inner) {
			if in.numbers[path] == 0 {
				in.numbers[path] = len(in.numbers) + 1
			}
			inner = fmt.Sprintf("#ifndef FUSEC_ONCE_%d\n#define FUSEC_ONCE_%[1]d\n%s#endif\n", in.numbers[path], pragmaOnce.ReplaceAllString(inner, ""))
		}
		if err := in.add(inner, append(slices.Clip(open), path)); err != nil {
			return err
		}
	}
	in.WriteString(text[done:])
	return nil
}

func (in *inliner) find(name string, open []string) (path string, data []byte) {
	dirs := append(slices.Clip(in.dirs), ".")
	if len(open) > 0 {
		dirs = slices.Insert(dirs, 0, filepath.Dir(open[len(open)-1]))
	}
	for _, dir := range dirs {
		if path = name; !filepath.IsAbs(name) {
			path, _ = filepath.Abs(filepath.Join(dir, name))
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= inlineLimit {
			if data, err = os.ReadFile(path); err == nil {
				return path, data
			}
		}
	}
	return "", nil
}
