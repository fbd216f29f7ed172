package options

import (
	"errors"
	"regexp"
	"strings"
)

// Options are split as drivers do: at spaces, but for those in double quotes, which are removed. To a driver a single
// quote is an ordinary character, so -DA='7' defines a character. What drivers refuse, or disagree on, is read as a shell
// would read it: single quotes around a name, a space or a double quote; and a backslash before a double quote or,
// outside quotes, a space. Any other backslash belongs to a Windows path, or to C.

var (
	piece = regexp.MustCompile(`^(?:\s+|'[^']*'|"(?:\\"|[^"])*"|\\[" ]|[^'"\\\s]+|.)`)
	// character matches the single quotes that stay in the value of a definition.
	character = regexp.MustCompile(`^'(?:(?:[^'"\\\s]|\\\S)+|[ "])'`)
	plain     = regexp.MustCompile(`^[\w=./+,:-]+$`)
)

func split(text string) (words []string, _ error) {
	var word strings.Builder
	shell := false // whether single quotes have been removed from the word
	for text += "\n"; text != ""; {
		defines := strings.HasPrefix(word.String(), "-D") || len(words) > 0 && words[len(words)-1] == "-D"
		if kept := character.FindString(text); kept != "" && defines && !shell && strings.Contains(word.String(), "=") {
			word.WriteString(kept)
			text = text[len(kept):]
			continue
		}
		p := piece.FindString(text)
		text = text[len(p):]
		switch {
		case p == `"` || p == `'`:
			return nil, errors.New("a quote is not closed")
		case p[0] == '\'':
			word.WriteString(p[1 : len(p)-1])
			shell = true
		case p[0] == '"':
			word.WriteString(strings.ReplaceAll(p[1:len(p)-1], `\"`, `"`))
		case p[0] == '\\':
			word.WriteString(p[len(p)-1:])
		case !strings.ContainsAny(p[:1], " \t\n\f\r"):
			word.WriteString(p)
		default:
			if word.Len() > 0 {
				words = append(words, word.String())
			}
			word.Reset()
			shell = false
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
