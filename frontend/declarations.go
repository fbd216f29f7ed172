package frontend

import (
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/internal/csource"
)

// LLVM IR leaves out some of what a source says of its functions: the attributes that clang does not know, the
// overloads that nothing calls, and the bodies of extern inline functions. So the preprocessed text is read too,
// as far as its declarations at file scope. A function's name is the word before the first parenthesis that is no attribute's:
//
//	__attribute__((a)) kernel void __attribute__((b(1))) sum(global int *p) { … }     sum, with a and b(1)

// An outline is what a program declares.
type outline struct {
	// functions gives the attributes of all the declarations of each name.
	functions map[string][]string
	// overloads is set if some function, at any scope, is overloadable.
	overloads bool
	// externInline is set if some function is both.
	externInline bool
	// replaced is set if the driver takes an overload of a built-in for the built-in, unless it is static.
	replaced bool
}

// A declaration is being read.
type declaration struct {
	name, previous string
	attributes     []string
	extern, inline bool
}

var inlineWords = []string{"inline", "__inline", "__inline__"}

// readOutline reads what clang's preprocessor printed.
func readOutline(preprocessed string) outline {
	o, d := outline{functions: map[string][]string{}}, declaration{}
	tokens, pushed := ownTokens(preprocessed)
	o.overloads = slices.ContainsFunc(tokens, func(t csource.Token) bool { return strings.Trim(t.Text, "_") == "overloadable" })
	for len(tokens) > 0 {
		found, rest := attribute.Cut(tokens)
		if len(rest) < len(tokens) {
			d.attributes, tokens = append(d.attributes, found...), rest
			continue
		}
		t := tokens[0]
		rest = afterBrackets(tokens)
		switch {
		case t.Text == "(" && d.name == "" && !strings.Contains(d.previous, "typeof"):
			d.name = d.previous
			if len(tokens)-len(rest) == 3 && len(rest) > 0 && rest[0].Text == "(" { // the name is in parentheses
				d.name = tokens[1].Text
			}
			d.attributes = append(d.attributes, pushed(t)...)
		case t.Text == "=":
			d.name = t.Text // what follows is no declarator
		case t.Text == "," && d.name != "":
			o.add(d)
			d.name = ""
		case t.Text == ";", t.Text == "{" && d.name != "":
			o.add(d)
			d = declaration{}
		}
		d.extern, d.inline = d.extern || t.Text == "extern", d.inline || slices.Contains(inlineWords, t.Text)
		d.previous, tokens = t.Text, rest
	}
	return o
}

func (o *outline) add(d declaration) {
	all := o.functions[d.name]
	for _, a := range d.attributes {
		if !slices.Contains(all, a) {
			all = append(all, a)
		}
	}
	o.functions[d.name], o.externInline = all, o.externInline || d.extern && d.inline
}

// afterBrackets returns the tokens after the first, or after the bracket that closes it.
func afterBrackets(tokens []csource.Token) []csource.Token {
	depth := 0
	for i, t := range tokens {
		switch t.Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth <= 0 {
			return tokens[i+1:]
		}
	}
	return nil
}

// ownTokens returns the tokens that are not of a directive or of clang's own header. The function gives the
// attributes that #pragma clang attribute has in force at one of them.
func ownTokens(preprocessed string) (tokens []csource.Token, pushed func(csource.Token) []string) {
	directives, isClangs := csource.Directives(preprocessed), false
	pragmas := slices.DeleteFunc(slices.Clone(directives), func(d csource.Directive) bool {
		return d.Name != "pragma" || len(d.Args) < 3 || d.Args[1].Text != "attribute"
	})
	for t := range csource.Tokens(preprocessed) {
		for len(directives) > 0 && directives[0].End <= t.Start {
			if _, file, ok := directives[0].Place(); ok && directives[0].Name == "line" {
				isClangs = strings.HasSuffix(file, "opencl-c-base.h")
			}
			directives = directives[1:]
		}
		if !isClangs && (len(directives) == 0 || t.Start < directives[0].Start) {
			tokens = append(tokens, t)
		}
	}
	return tokens, func(t csource.Token) []string {
		var stack [][]string
		for _, d := range pragmas {
			switch text := csource.Spell(d.Args); {
			case d.Start > t.Start:
			case csource.Mentions(text, "pop"):
				stack = stack[:max(len(stack)-1, 0)]
			case csource.Mentions(text, "push"):
				stack = append(stack, attribute.In(text))
			case len(stack) > 0:
				stack[len(stack)-1] = append(stack[len(stack)-1], attribute.In(text)...)
			}
		}
		return slices.Concat(stack...)
	}
}
