package preprocess

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/fusec/fusec/internal/csource"
)

// A predefined macro may also be used outside conditions, as in int n = __clang_major__. The device is asked about
// each reserved name in the settled text, and clang is given the answers. That is all, unless the text pastes tokens,
// which makes new names, or has a name whose answer cannot be given. Then clang's preprocessor expands the text without
// its own macros, and what is left shows which names are used.

// likelyUsed returns the reserved names that are written anywhere.
func (t *tree) likelyUsed() (names []string) {
	for _, f := range t.files {
		written, _ := reservedIn(f.Text)
		names = append(names, written...)
	}
	return names
}

func reservedIn(text string) (_ []string, pastes bool) {
	seen, names := map[string]bool{}, map[string]bool{}
	var before [2]string
	for token := range csource.Tokens(text) {
		pastes = pastes || token.Text == "##"
		pragma := before == [2]string{"OPENCL", "EXTENSION"} // which does not expand the extension's name
		before = [2]string{before[1], token.Text}
		if token.Kind == csource.Identifier && !pragma && !seen[token.Text] {
			seen[token.Text] = true
			if varies(token.Text) {
				names[token.Text] = true
			}
		}
	}
	if names["__FILE__"] || names["__FILE_NAME__"] {
		names["__LINE__"] = true // it tells whether the driver heeds #line
	}
	return sorted(names), pastes
}

// harmless reports whether a name can be left to clang, although its expansion is not known.
func (s *settler) harmless(name string) bool {
	switch m := s.macros[name]; {
	case name == "__COUNTER__":
		return true
	case positional[name]:
		line := s.macros["__LINE__"]
		return line.state != literal || line.text == probedLine
	case m.state == unknown:
		own, _ := s.clang.Macros(s.ctx) // it did not fail when the name was presumed
		_, clangs := own[name]
		return !clangs && !builtIn[name]
	}
	return false
}

// given reports whether clang can be told what a name is.
func (s *settler) given(name string) bool {
	m := s.macros[name]
	return m.state == undefined || m.state == literal && !positional[name] || s.harmless(name)
}

var (
	// A mark may have been pasted to other text, or made a string.
	marked = regexp.MustCompile(opaqueMark + `(\w+)`)
	// questioned matches what questioning leaves of an operator's call.
	questioned = regexp.MustCompile(`fusec_operand_(\w+?)_of(__\w+)`)
)

// questioning returns a definition that makes an operator's call a macro, whose value is the driver's answer.
func questioning(name string) string {
	return fmt.Sprintf("#define %s(x) fusec_operand_ ## x ## _of%[1]s\n", name)
}

// macroFor returns the macro that holds the answer for a name, or for a call such as __has_builtin(x).
func macroFor(question string) string {
	name, operand, called := strings.Cut(question, "(")
	if !called {
		return name
	}
	return "fusec_operand_" + strings.TrimSuffix(operand, ")") + "_of" + name
}

func (s *settler) learnValues(text string) error {
	names, pastes := reservedIn(text)
	if err := s.learn(names); err != nil {
		return err
	}
	plain := !pastes
	for _, name := range names {
		plain = plain && s.given(name)
	}
	if plain {
		return nil
	}
	for range askLimit {
		output, _, err := s.bare(s.environment(inText)+text, "-w")
		if err != nil {
			return err
		}
		if m := marked.FindStringSubmatch(output); m != nil {
			return s.cannotGive(m[1])
		}
		names, _ = reservedIn(output)
		for _, m := range questioned.FindAllStringSubmatch(output, -1) {
			question := m[2] + "(" + m[1] + ")"
			if _, asked := s.macros[question]; asked || s.defines(m[1]) {
				return s.cannotGive(question)
			}
			names = append(names, question)
		}
		known := len(s.macros)
		if err := s.learn(names); err != nil {
			return err
		}
		if len(s.macros) == known || s.allUndefined(names) {
			return nil
		}
	}
	return fmt.Errorf("its macros make names of predefined ones more than %d deep", askLimit)
}

// allUndefined reports whether the names are no macros and no questions, so that another run would show nothing new.
func (s *settler) allUndefined(names []string) bool {
	for _, name := range names {
		if s.macros[name].state != undefined || macroFor(name) != name {
			return false
		}
	}
	return true
}

func (s *settler) cannotGive(name string) error {
	if s.device.Unknown != nil || positional[name] || fleeting[name] {
		return onlyTheDriver(name)
	}
	return fmt.Errorf("it uses %s, whose meaning to the driver cannot be given to clang", name)
}

// definitions returns directives that give clang, after its own macros and header, those of the driver's that differ.
func (s *settler) definitions() string {
	var b strings.Builder
	for _, name := range sorted(s.macros) {
		switch m := s.macros[name]; {
		case positional[name]:
		case !varies(name) && m.state == literal:
			fmt.Fprintf(&b, "#ifndef %s\n#define %[1]s %s\n#endif\n", name, m.text)
		case !varies(name): // where the driver has a function, clang may have a macro, or the other way round
		case m.state == literal:
			fmt.Fprintf(&b, "#undef %s\n#define %[1]s %s\n", macroFor(name), m.text)
		case m.state == undefined:
			fmt.Fprintf(&b, "#undef %s\n", macroFor(name))
		case m.state == opaque && operator.MatchString(name):
			fmt.Fprintf(&b, "#undef %s\n%s", name, questioning(name))
		}
	}
	return b.String()
}
