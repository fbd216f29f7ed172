package csource

import "slices"

// A Definition is that of a function, as the offsets of its closing parenthesis and of what follows its opening brace.
type Definition struct{ ParamsEnd, BodyStart int }

// Definitions returns the definitions of a function of type void that a text spells out, under whatever conditions.
// One is left out if a macro gives its name, or a directive comes before its body.
func Definitions(text, name string) (all []Definition) {
	code := slices.Collect(Tokens(text))
	void := false // whether the declaration so far has that word
	for i, t := range code {
		switch t.Text {
		case "void":
			void = true
		case "{", "}", ";":
			void = false
		case name:
			if d, ok := definition(code[i+1:]); ok && void {
				all = append(all, d)
			}
		}
	}
	return all
}

// definition reads the parameters, the attributes and the brace that follow a function's name.
func definition(rest []Token) (_ Definition, ok bool) {
	n := parenthesized(rest)
	if n == 0 {
		return Definition{}, false
	}
	end := rest[n-1].Start
	for n < len(rest) && rest[n].Text == "__attribute__" {
		n += 1 + parenthesized(rest[n+1:])
	}
	if n == len(rest) || rest[n].Text != "{" {
		return Definition{}, false
	}
	return Definition{end, rest[n].End}, true
}

// parenthesized returns how many tokens the parentheses with which some start take, or 0.
func parenthesized(tokens []Token) int {
	depth := 0
	for i, t := range tokens {
		switch {
		case t.Text == "(":
			depth++
		case depth == 0, t.Text == "{", t.Text == ";":
			return 0
		case t.Text == ")":
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return 0
}
