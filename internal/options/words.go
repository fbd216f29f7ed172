package options

import (
	"errors"
	"regexp"
	"strings"
)

// Options are split as a shell would, but a backslash escapes only a double quote or, outside quotes, a space.
// Any other belongs to a Windows path, or to a C string.

var (
	piece = regexp.MustCompile(`\s+|'[^']*'|"(?:\\"|[^"])*"|\\[" ]|[^'"\\\s]+|.`)
	plain = regexp.MustCompile(`^[\w=./+,:-]+$`)
)

func split(text string) (words []string, _ error) {
	var word strings.Builder
	for _, p := range piece.FindAllString(text+"\n", -1) {
		switch {
		case p == `"` || p == `'`:
			return nil, errors.New("a quote is not closed")
		case p[0] == '\'':
			word.WriteString(p[1 : len(p)-1])
		case p[0] == '"':
			word.WriteString(strings.ReplaceAll(p[1:len(p)-1], `\"`, `"`))
		case p[0] == '\\':
			word.WriteString(p[len(p)-1:])
		case !strings.ContainsAny(p[:1], " \t\n\f\r"):
			word.WriteString(p)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	return words, nil
}

// quote returns text that split reads as one word.
func quote(word string) string {
	if plain.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}
