package graphfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// slips are the usual causes of a syntax error, which the parser's own message does not name.
var slips = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile("^\\s*```"), "remove the ``` around the file"},
	{regexp.MustCompile(`^\s*/[/*]`), "a comment starts with #"},
	{regexp.MustCompile(`\{[^'"]*\$\{`), "inside {} or [], put options that have a ${ in quotes"},
}

// decode reads the first two documents of a text.
func decode(text string) (documents [2]yaml.Node, _ error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for i := range documents {
		err := decoder.Decode(&documents[i])
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return documents, err
		}
	}
	return documents, nil
}

// failSyntax reports an error of the YAML parser. Its line may be one off that of the cause.
func (l *loader) failSyntax(text string, err error) {
	m := syntaxError.FindStringSubmatch("yaml: " + strings.TrimPrefix(err.Error(), "yaml: "))
	lines := strings.Split(text, "\n")
	if i := blameSpace(lines, err); i >= 0 {
		l.fail(&yaml.Node{Line: i + 1}, "%s; %s", m[2], spaceAdvice(lines[i]))
	}
	near, _ := strconv.Atoi(m[1])
	near = max(near, 1)
	for at := max(near-1, 1); at <= min(near+1, len(lines)); at++ {
		for _, slip := range slips {
			if slip.line.MatchString(lines[at-1]) {
				l.fail(&yaml.Node{Line: at}, "%s; %s", m[2], slip.advice)
			}
		}
	}
	l.fail(&yaml.Node{Line: near}, "%s", m[2])
}

// oddSpace matches what looks like a space, or like nothing, and is not one to YAML.
var oddSpace = regexp.MustCompile(`[\t\x{a0}\x{2000}-\x{200b}\x{202f}\x{205f}\x{3000}]`)

// blameSpace returns the index of the line whose odd spaces cause a syntax error, or -1. The parser may name only the
// start of the block that holds it, and a tab is legal in much of a file. So this is the first line which, once it and
// those before it are mended, changes the error.
func blameSpace(lines []string, err error) int {
	var suspects []int
	for i, line := range lines {
		if oddSpace.MatchString(line) {
			suspects = append(suspects, i)
		}
	}
	first := sort.Search(len(suspects), func(last int) bool {
		mended := slices.Clone(lines)
		for _, i := range suspects[:last+1] {
			mended[i] = oddSpace.ReplaceAllString(lines[i], " ")
		}
		_, now := decode(strings.Join(mended, "\n"))
		return now == nil || now.Error() != err.Error()
	})
	return append(suspects, -1)[first]
}

// spaceAdvice says how to mend a line that has an odd space.
func spaceAdvice(line string) string {
	odd := []rune(strings.Join(oddSpace.FindAllString(line, -1), ""))
	switch i := slices.IndexFunc(odd, func(r rune) bool { return r != '\t' }); {
	case i >= 0 && odd[i] == '\u00a0':
		return "the line has a no-break space, so type a plain one"
	case i >= 0:
		return fmt.Sprintf("the line has the unusual space %U, so type a plain one", odd[i])
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "indent with spaces, not tabs"
	}
	return "the line has a tab, so type spaces, not tabs"
}

// adviseOn returns advice to add to a complaint about a value that has an unusual space in it, or "".
func adviseOn(n *yaml.Node) string {
	if value := strings.ReplaceAll(n.Value, "\t", ""); !strings.Contains(value, "\n") && oddSpace.MatchString(value) {
		return " (" + spaceAdvice(value) + ")"
	}
	return ""
}
