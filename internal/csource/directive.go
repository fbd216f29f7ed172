package csource

import (
	"slices"
	"strconv"
	"strings"
)

// A Directive is a line that starts with #.
type Directive struct {
	// Name is such as "if". It is "line" for a line marker too, and "" for a # alone.
	Name string
	Args []Token
	// Start and End are the offsets of its # and of the end of its last token.
	Start, End int
}

// Directives returns the directives of a text, whatever conditions they are under.
func Directives(text string) (all []Directive) {
	inside := false
	for t := range Tokens(text) {
		if t.First {
			inside = t.Text == "#"
		}
		if !inside {
			continue
		}
		if t.First {
			all = append(all, Directive{Start: t.Start, End: t.End})
			continue
		}
		d := &all[len(all)-1]
		d.End = t.End
		switch {
		case d.Name != "":
			d.Args = append(d.Args, t)
		case t.Kind == Number:
			d.Name, d.Args = "line", []Token{t}
		default:
			d.Name = t.Text
		}
	}
	return all
}

func (d Directive) String() string { return "#" + d.Name + " " + Spell(d.Args) }

// Word returns the first argument, such as the name of the macro that is defined, or "".
func (d Directive) Word() string {
	if len(d.Args) == 0 {
		return ""
	}
	return d.Args[0].Text
}

// Opens reports whether d starts a conditional.
func (d Directive) Opens() bool { return d.Name == "if" || d.Name == "ifdef" || d.Name == "ifndef" }

// Continues reports whether d starts another arm of a conditional.
func (d Directive) Continues() bool {
	return d.Name == "else" || d.Name == "elif" || d.Name == "elifdef" || d.Name == "elifndef"
}

// Includes reports whether d brings in a file, by #include or by one of clang's other ways.
func (d Directive) Includes() bool { return includes(d.Name) }

func includes(directive string) bool {
	return directive == "include" || directive == "include_next" || directive == "import" || directive == "embed"
}

// IsOnce reports whether d is #pragma once.
func (d Directive) IsOnce() bool { return d.Name == "pragma" && d.Word() == "once" }

// Header returns the name that d includes, with its quotes or brackets, or "" if a macro gives that.
func (d Directive) Header() string {
	if !IsHeader(d.Word()) {
		return ""
	}
	return d.Word()
}

// IsHeader reports whether a text is a name in quotes or in angle brackets.
func IsHeader(text string) bool {
	return len(text) > 2 && slices.Contains([]string{`""`, "<>"}, text[:1]+text[len(text)-1:])
}

// Place returns the line and the file, if any, that a #line gives. It is not ok if a macro gives them.
func (d Directive) Place() (line int, file string, ok bool) {
	line, err := strconv.Atoi(d.Word())
	if d.Name != "line" || err != nil {
		return 0, "", false
	}
	if len(d.Args) == 1 {
		return line, "", true
	}
	return line, Unquote(d.Args[1].Text), d.Args[1].Kind == Literal
}

// Unquote returns what a string literal holds, if it has no escapes but those that the # operator makes, and \n.
func Unquote(literal string) string {
	return escapes.Replace(strings.TrimSuffix(strings.TrimPrefix(literal, `"`), `"`))
}

var escapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")

// Line returns the directive that makes what follows count as a line of a named file.
func Line(line int, name string) string {
	clean := strings.Map(func(r rune) rune {
		switch {
		case r == '\\':
			return '/'
		case r == '"' || r < ' ':
			return '_'
		}
		return r
	}, name)
	return "#line " + strconv.Itoa(line) + ` "` + clean + "\"\n"
}

// Breaks returns the number of line ends in a text.
func Breaks(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// A Position is a line of a file, as #line directives have it.
type Position struct {
	File string
	Line int
}

// Positions returns the position of each line of a file that ends in a line feed, or is the last. That of a #line
// directive is zero.
func Positions(name, text string) (all []Position) {
	directives := slices.DeleteFunc(Directives(text), func(d Directive) bool { return d.Name != "line" })
	at, end := Position{name, 1}, 0
	for line := range strings.SplitSeq(text, "\n") {
		end += len(line) + 1
		all = append(all, at)
		at.Line++
		if len(directives) == 0 || directives[0].End >= end {
			continue
		}
		if number, file, ok := directives[0].Place(); ok {
			all[len(all)-1], at.Line = Position{}, number
			if file != "" {
				at.File = file
			}
		}
		directives = directives[1:]
	}
	return all
}
