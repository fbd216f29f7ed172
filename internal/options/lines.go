package options

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Line returns the directive that makes what follows count as the first line of a named file.
func Line(name string) string {
	clean := strings.Map(func(r rune) rune {
		switch {
		case r == '\\':
			return '/'
		case r == '"' || r < ' ':
			return '_'
		}
		return r
	}, name)
	return "#line 1 \"" + clean + "\"\n"
}

var (
	directive = regexp.MustCompile(`^\s*#\s*line\s+(\d+)(?:\s+"(.*)")?`)
	rawPlace  = regexp.MustCompile(`(?m)^<kernel>:(\d+):`)
)

// Renumber applies the #line directives of a source to a build log of NVIDIA's, whose compiler ignores them.
func Renumber(log, source string) string {
	lines := strings.Split(source, "\n")
	return rawPlace.ReplaceAllStringFunc(log, func(place string) string {
		raw, _ := strconv.Atoi(rawPlace.FindStringSubmatch(place)[1])
		file, line := "<kernel>", 1
		for _, text := range lines[:min(max(raw-1, 0), len(lines))] {
			line++
			if m := directive.FindStringSubmatch(text); m != nil {
				line, _ = strconv.Atoi(m[1])
				file = cmp.Or(m[2], file)
			}
		}
		return fmt.Sprintf("%s:%d:", file, line)
	})
}
