package graphfile

import (
	"regexp"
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
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`\x{a0}`), "the line has a no-break space, so type a plain one"},
	{regexp.MustCompile("^\\s*```"), "remove the ``` around the file"},
	{regexp.MustCompile(`^\s*/[/*]`), "a comment starts with #"},
	{regexp.MustCompile(`\{[^'"]*\$\{`), "inside {} or [], put options that have a ${ in quotes"},
}

// failSyntax reports an error of the YAML parser. Its line may be one off that of the cause.
func (l *loader) failSyntax(text string, err error) {
	m := syntaxError.FindStringSubmatch("yaml: " + strings.TrimPrefix(err.Error(), "yaml: "))
	near, _ := strconv.Atoi(m[1])
	near, at := max(near, 1), 0
	for line := range strings.Lines(text) {
		if at++; at > near+1 {
			break
		}
		for _, slip := range slips {
			if at >= near-1 && slip.line.MatchString(line) {
				l.fail(&yaml.Node{Line: at}, "%s; %s", m[2], slip.advice)
			}
		}
	}
	l.fail(&yaml.Node{Line: near}, "%s", m[2])
}
