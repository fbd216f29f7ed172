package preprocess

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/csource"
)

// clang can evaluate a skeleton in the driver's place if it has none of its own macros, and those of the driver's
// that the conditions test. It says itself which those are: -Wundef names each undefined macro whose value counts,
// however its name was made, and not one that && or || passes over. To the same end each test for a definition
// is given a second operand, which counts only if the macro is undefined:
//
//	#ifdef A    ─►    #if (defined(A) || fusec_undefined_A)
//
// The device is asked about the names that are new, and clang runs again. A macro of the driver's that is no
// number, such as __has_builtin, expands to fusec_opaque_ and its name. If that counts, the driver gets the skeleton.

const (
	undefinedMark = "fusec_undefined_"
	opaqueMark    = "fusec_opaque_"
)

var undefinedName = regexp.MustCompile(`'(\S+)' is not defined`)

// askLimit bounds how often clang runs again with more of the driver's macros.
const askLimit = 64

func (s *settler) byClang() (witnesses, error) {
	usual := true
	text := s.skeleton(func(d csource.Directive) string {
		spelled, ok := reporting(d)
		usual = usual && ok
		return spelled
	})
	if !usual && s.device.Echo != nil {
		return nil, errForDriver
	}
	if s.misplaced() {
		return nil, errMisplaced
	}
	// Asking for all likely names at once saves probes. Nothing rests on the guess.
	names := append(s.likelyTested(), s.likelyUsed()...)
	for range askLimit {
		if err := s.learn(names); err != nil {
			return nil, err
		}
		output, messages, failed := s.bare(s.environment(inConditions)+text, "-Wundef")
		var err error
		names, err = s.unanswered(messages)
		switch {
		case len(names) > 0:
			continue
		case err != nil:
			return nil, err
		case failed != nil && s.ctx.Err() != nil:
			return nil, failed
		case failed != nil:
			return nil, fmt.Errorf("%w: %w", errForDriver, failed)
		}
		reached, err := parseWitnesses(literals(output))
		if err != nil {
			return nil, err
		}
		names, err = s.inHeaderNames(reached)
		if len(names) == 0 {
			return reached, err
		}
	}
	return nil, errForDriver
}

// unanswered returns the names that clang found undefined, and that the device has not been asked about. If there
// are none, the error tells of the first whose answer is of no use.
func (s *settler) unanswered(messages string) (names []string, err error) {
	for _, m := range undefinedName.FindAllStringSubmatch(messages, -1) {
		name, opaque := strings.CutPrefix(strings.TrimPrefix(m[1], undefinedMark), opaqueMark)
		known, asked := s.macros[name]
		switch {
		case !asked:
			names = append(names, name)
		case err == nil && (opaque || known.state == unknown):
			err = conditionError{name}
		}
	}
	return names, err
}

// inHeaderNames is unanswered for the expansions that name files, in which a predefined macro may have a part.
func (s *settler) inHeaderNames(reached witnesses) (names []string, err error) {
	for _, expansion := range reached {
		for token := range csource.Tokens(strings.Trim(expansion, `"`)) {
			_, asked := s.macros[token.Text]
			if _, name, found := strings.Cut(token.Text, opaqueMark); found {
				err = conditionError{name}
			} else if !asked && varies(token.Text) {
				names = append(names, token.Text)
			}
		}
	}
	return names, err
}

// A conditionError names a macro that a condition needs, and that clang cannot be given.
type conditionError struct{ name string }

func (e conditionError) Error() string { return onlyTheDriver(e.name).Error() }
func (e conditionError) Unwrap() error { return errForDriver }

func onlyTheDriver(name string) error {
	if positional[name] || fleeting[name] {
		return fmt.Errorf("it depends on %s, which is not the same to clang as to the driver", name)
	}
	return fmt.Errorf("only the driver knows %s; compile on the device, or set it with -D", name)
}

var errMisplaced = errors.New("a macro hides from fusec which file __has_include looks for beside a header")

func (s *settler) byDriver() (witnesses, error) {
	for _, name := range s.likelyTested() {
		if positional[name] || fleeting[name] {
			return nil, onlyTheDriver(name)
		}
	}
	if s.misplaced() {
		return nil, errMisplaced
	}
	text, err := s.device.Echo(s.skeleton(csource.Directive.String))
	if err != nil {
		return nil, fmt.Errorf("asking the driver which branches it takes: %w", err)
	}
	return parseWitnesses(text)
}

// reporting returns a directive with each test for a definition in the form that -Wundef reports. It is not usual if
// it hides the operand of such a test, or is new enough that a driver may read it otherwise.
func reporting(d csource.Directive) (_ string, usual bool) {
	test := func(operand, paste string) string {
		return "(defined(" + operand + ") || " + undefinedMark + paste + operand + ")"
	}
	paste := ""
	switch d.Name {
	case "ifdef", "elifdef":
		return "#" + strings.TrimSuffix(d.Name, "def") + " " + test(d.Word(), ""), d.Opens()
	case "ifndef", "elifndef":
		return "#" + strings.TrimSuffix(d.Name, "ndef") + " !" + test(d.Word(), ""), d.Opens()
	case "define":
		paste = " ## " // the operand may be a parameter
	case "if", "elif":
	default:
		return d.String(), true
	}
	var tokens []csource.Token
	usual = true
	for rest := d.Args; len(rest) > 0; {
		token, length := rest[0], 1
		if token.Text == "defined" {
			operand, n := definedOperand(rest[1:])
			usual = usual && n > 0
			if n > 0 {
				token.Text, token.Spaced, length = test(operand, paste), true, 1+n
			}
		}
		tokens, rest = append(tokens, token), rest[length:]
	}
	d.Args = tokens
	return d.String(), usual
}

// definedOperand returns the operand with which the tokens after a defined start, and how many of them it takes.
func definedOperand(tokens []csource.Token) (string, int) {
	if len(tokens) == 0 {
		return "", 0
	}
	start := 0
	if tokens[0].Text == "(" {
		start = 1
	}
	end := start + 1
	for end+1 < len(tokens) && tokens[end].Text == "##" {
		end += 2
	}
	if end+start > len(tokens) || tokens[start].Kind != csource.Identifier || start == 1 && tokens[end].Text != ")" {
		return "", 0
	}
	return csource.Spell(tokens[start:end]), end + start
}

// literals returns what the string literals of a text hold, joined.
func literals(text string) string {
	var b strings.Builder
	for token := range csource.Tokens(text) {
		if token.Kind == csource.Literal {
			b.WriteString(csource.Unquote(token.Text))
		}
	}
	return b.String()
}

// likelyTested returns the names that are written in conditions and in the names of files, or in the macros that those use.
func (t *tree) likelyTested() []string {
	bodies := map[string][]csource.Token{}
	var pending []csource.Token
	t.directives(func(d csource.Directive) {
		switch {
		case d.Name == "define":
			bodies[d.Word()] = append(bodies[d.Word()], d.Args...)
		case d.Opens(), d.Continues(), d.Includes():
			pending = append(pending, d.Args...)
		}
	})
	names := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		if name := pending[i].Text; pending[i].Kind == csource.Identifier && !names[name] {
			names[name], pending = true, append(pending, bodies[name]...)
		}
	}
	return slices.DeleteFunc(sorted(names), func(name string) bool { return ungrammatical[name] })
}
