// Package csource is the one lexer and include walker for OpenCL C text. It expands no macro and evaluates no
// condition: package preprocess asks real preprocessors for that.
//
// It reads text as clang does, on which drivers are built. So all of these lines are one directive, #if A:
//
//	#if A          /* a */ %:if A // b          ??=i\
//	                                            f A
package csource

import (
	"iter"
	"regexp"
	"sort"
	"strings"
)

// A Kind is a class of tokens.
type Kind int

// The kinds. Punctuation is one character, but for ## and its digraph. A quote that is not closed starts a Literal
// that ends with its line.
const (
	Identifier Kind = iota
	Number
	Literal // a string, a character, or a header's name in angle brackets
	Punctuation
)

// A Token is a preprocessing token.
type Token struct {
	Kind Kind
	// Text is its spelling, with lines joined, and with trigraphs and digraphs replaced.
	Text string
	// Start and End are offsets in the text as it was given.
	Start, End int
	// First is set if it starts a line, and Spaced if white space or a comment comes before it.
	First, Spaced bool
}

var (
	respelled = regexp.MustCompile(`(?:\\|\?\?/)[ \t\f\v]*(?:\r\n|\n|\r)|\?\?[=/'()!<>-]`)
	trigraphs = map[byte]string{'=': "#", '/': `\`, '\'': "^", '(': "[", ')': "]", '!': "|", '<': "{", '>': "}", '-': "~"}
	digraphs  = [][2]string{{"##", "##"}, {"%:%:", "##"}, {"%:", "#"}, {"<%", "{"}, {"%>", "}"}, {"<:", "["}, {":>", "]"}}
)

// A shift says that from an offset of the joined text on, the given text is so many bytes ahead.
type shift struct{ from, ahead int }

// join removes the ends of continued lines, and replaces trigraphs.
func join(text string) (string, []shift) {
	if !strings.Contains(text, `\`) && !strings.Contains(text, "??") {
		return text, nil
	}
	var joined strings.Builder
	var shifts []shift
	done := 0
	for _, m := range respelled.FindAllStringIndex(text, -1) {
		joined.WriteString(text[done:m[0]])
		joined.WriteString(trigraphs[text[m[1]-1]])
		done = m[1]
		shifts = append(shifts, shift{joined.Len(), done - joined.Len()})
	}
	return joined.String() + text[done:], shifts
}

func original(shifts []shift, offset int) int {
	i := sort.Search(len(shifts), func(i int) bool { return shifts[i].from > offset })
	if i == 0 {
		return offset
	}
	return offset + shifts[i-1].ahead
}

// Tokens returns the tokens of a text, without its comments.
func Tokens(given string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		text, shifts := join(given)
		var last, beforeLast Token
		first, spaced := true, false
		for at := 0; at < len(text); {
			rest := text[at:]
			if n := blank(rest); n > 0 {
				first = first || rest[0] == '\n' || rest[0] == '\r'
				spaced = true
				at += n
				continue
			}
			namesHeader := !first && beforeLast.First && beforeLast.Text == "#" && includes(last.Text)
			t, n := next(rest, namesHeader)
			t.Start, t.End, t.First, t.Spaced = original(shifts, at), original(shifts, at+n), first, spaced
			if !yield(t) {
				return
			}
			beforeLast, last, first, spaced = last, t, false, false
			at += n
		}
	}
}

// blank returns the length of the comment or the white space character with which a text starts, or 0.
func blank(text string) int {
	switch {
	case strings.IndexByte(" \t\n\r\f\v\x00", text[0]) >= 0:
		return 1
	case strings.HasPrefix(text, "\u00a0"):
		return len("\u00a0")
	case strings.HasPrefix(text, "//"):
		return lineLength(text)
	case strings.HasPrefix(text, "/*"):
		_, after, _ := strings.Cut(text[2:], "*/")
		return len(text) - len(after)
	}
	return 0
}

func lineLength(text string) int {
	if n := strings.IndexAny(text, "\r\n"); n >= 0 {
		return n
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|' ' && c|' ' <= 'z' || c == '_' || c == '$' || c >= 0x80 }

// next returns the token with which a text starts, and its length.
func next(text string, namesHeader bool) (Token, int) {
	n := 1
	switch c := text[0]; {
	case isLetter(c):
		for n < len(text) && (isLetter(text[n]) || isDigit(text[n])) && blank(text[n:]) == 0 {
			n++
		}
		return Token{Kind: Identifier, Text: text[:n]}, n
	case isDigit(c), c == '.' && len(text) > 1 && isDigit(text[1]):
		for n < len(text) && continuesNumber(text[n-1], text[n]) {
			n++
		}
		return Token{Kind: Number, Text: text[:n]}, n
	case c == '"', c == '\'':
		n = quotedLength(text, c)
		return Token{Kind: Literal, Text: text[:n]}, n
	case c == '<' && namesHeader:
		n = quotedLength(text, '>')
		return Token{Kind: Literal, Text: text[:n]}, n
	}
	for _, pair := range digraphs {
		if strings.HasPrefix(text, pair[0]) {
			return Token{Kind: Punctuation, Text: pair[1]}, len(pair[0])
		}
	}
	return Token{Kind: Punctuation, Text: text[:1]}, 1
}

func continuesNumber(before, c byte) bool {
	return isDigit(c) || isLetter(c) || c == '.' || (c == '+' || c == '-') && strings.IndexByte("eEpP", before) >= 0
}

func quotedLength(text string, closing byte) int {
	for n := 1; n < len(text); n++ {
		switch text[n] {
		case closing:
			return n + 1
		case '\n', '\r':
			return n
		case '\\':
			n++
		}
	}
	return len(text)
}

// Spell returns tokens as one line of text.
func Spell(tokens []Token) string {
	var b strings.Builder
	for i, t := range tokens {
		if t.Spaced && i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.Text)
	}
	return b.String()
}

// Mentions reports whether a text has one of some identifiers, outside its comments and literals.
func Mentions(text string, names ...string) bool {
	for t := range Tokens(text) {
		for _, name := range names {
			if t.Text == name {
				return true
			}
		}
	}
	return false
}

// Clean returns a source without its byte-order mark, and without the NULs with which a C host may end it.
func Clean(text string) string {
	text = strings.TrimPrefix(text, "\ufeff")
	end := len(strings.TrimRight(text, "\x00 \t\r\n"))
	if n := strings.IndexByte(text[end:], 0); n >= 0 {
		return text[:end+n]
	}
	return text
}
