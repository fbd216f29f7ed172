// Package excerpt finds the text of source lines, and of the definitions around them.
package excerpt

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/ir"
)

// A Text is the lines of a program, numbered as its #line directives say. Any other line is looked for on disk,
// where included files are. The zero Text has only those.
type Text struct {
	definitions [][]explain.Line
	lines       map[ir.Pos]string
	definedIn   map[ir.Pos]int
	headers     map[string]string
	opened      map[string]bool
}

// Add adds a source that may include some headers, given by name.
func (t *Text) Add(name, source string, headers map[string]string) {
	t.headers = lo.Assign(headers, t.headers)
	t.add(name, source)
}

// blanked returns a text with spaces for all but its line ends and its punctuation.
func blanked(source string) string {
	code := []byte(source)
	for i, c := range code {
		if c != '\n' {
			code[i] = ' '
		}
	}
	for t := range csource.Tokens(source) {
		if t.Kind == csource.Punctuation {
			code[t.Start] = t.Text[0]
		}
	}
	return string(code)
}

// add cuts a file into definitions. One ends, outside braces, with a brace, a semicolon or an empty line.
func (t *Text) add(name, source string) {
	if t.lines == nil {
		t.lines, t.definedIn, t.opened = map[ir.Pos]string{}, map[ir.Pos]int{}, map[string]bool{}
	}
	source = strings.TrimSuffix(strings.ReplaceAll(csource.Clean(source), "\r\n", "\n"), "\n")
	code, positions := strings.Split(blanked(source), "\n"), csource.Positions(name, source)
	depth, open := 0, false
	for i, line := range strings.Split(source, "\n") {
		if positions[i] == (csource.Position{}) {
			continue
		}
		at := ir.Pos{File: slashed(positions[i].File), Line: positions[i].Line}
		_, known := t.lines[at] // the program as it was built counts, not the file as it is now
		if blank := strings.TrimSpace(line) == ""; blank && depth == 0 {
			open = false
		} else if !known {
			if !open {
				t.definitions = append(t.definitions, nil)
			}
			last := len(t.definitions) - 1
			t.definitions[last] = append(t.definitions[last], explain.Line{File: at.File, Line: at.Line, Text: line})
			t.lines[at], t.definedIn[at] = line, last
			depth = max(depth+strings.Count(code[i], "{")-strings.Count(code[i], "}"), 0)
			open = depth > 0 || !strings.ContainsAny(code[i], "};")
		}
	}
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// largest bounds a file that is read only to be quoted.
const largest = 4 << 20

// find reads the file of a line that is not yet known, once.
func (t *Text) find(at ir.Pos) ir.Pos {
	at.File = slashed(at.File)
	if _, ok := t.lines[at]; ok || at.Line == 0 || t.opened[at.File] {
		return at
	}
	source := ""
	if info, err := os.Stat(at.File); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
		data, _ := os.ReadFile(at.File) // without it, lines are cited and not quoted
		source = string(data)
	}
	for _, name := range slices.Sorted(maps.Keys(t.headers)) {
		if source == "" && strings.HasSuffix(at.File, "/"+path.Clean(name)) {
			source = t.headers[name]
		}
	}
	t.add(at.File, source)
	t.opened[at.File] = true
	return at
}

// Line returns one line.
func (t *Text) Line(at ir.Pos) explain.Line {
	found := t.find(at)
	return explain.Line{File: at.File, Line: at.Line, Text: t.lines[found]}
}

// Kernel returns the definitions from which a kernel's code comes.
func (t *Text) Kernel(k *ir.Kernel) (lines []explain.Line) {
	used := map[int]bool{}
	for v := range ir.Walk(k.Body) {
		at := t.find(v.Pos)
		if i, ok := t.definedIn[at]; ok {
			used[i] = true
		}
	}
	// One that could not be read has no positions, and one that only calls a function has none of its own.
	header := regexp.MustCompile(`\bvoid\s+` + regexp.QuoteMeta(strings.ToValidUTF8(k.Name, "")) + `\s*\(`)
	for i, definition := range t.definitions {
		if used[i] || slices.ContainsFunc(definition, func(l explain.Line) bool { return strings.Contains(l.Text, k.Name) && header.MatchString(l.Text) }) {
			lines = append(lines, definition...)
		}
	}
	return lines
}
