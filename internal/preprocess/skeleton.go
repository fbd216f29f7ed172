package preprocess

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fusec/fusec/internal/csource"
)

// Which arms are taken depends on the directives alone. A skeleton is those of all visits, with a witness, a string
// literal, in each arm and at each #include. What a preprocessor leaves of it is the witnesses that it reached:
//
//	#ifdef A              #ifdef A
//	int x;                "0\n"
//	#else          ─►     #else                            ─►     "1\n" "2=" "(\"b.h\")" "\n"
//	#include NAME         "1\n"
//	#endif                "2=" FUSEC_TEXT(NAME) "\n"
//	                      #endif
//
// Once a closed site is reached, the macros of its file are missing, and so nothing more is evaluated.

// witnesses holds those that were reached, by number, each with the text that it was to expand.
type witnesses map[int]string

func (w witnesses) has(number int) bool {
	_, ok := w[number]
	return ok
}

func parseWitnesses(text string) (witnesses, error) {
	reached := witnesses{}
	for line := range strings.Lines(text) {
		digits, expansion, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		number, err := strconv.Atoi(digits)
		if err != nil {
			return nil, fmt.Errorf("a preprocessor's answer has the line %q", line)
		}
		reached[number] = unwrap(expansion)
	}
	return reached, nil
}

// unwrap removes the parentheses that FUSEC_TEXT puts around an expansion.
func unwrap(text string) string { return strings.TrimSuffix(strings.TrimPrefix(text, "("), ")") }

// A skeleton is one being written.
type skeleton struct {
	*tree
	text strings.Builder
	// spell returns a condition or a definition as the preprocessor is to get it.
	spell func(csource.Directive) string
}

func (t *tree) skeleton(spell func(csource.Directive) string) string {
	k := &skeleton{tree: t, spell: spell}
	k.visit(t.root)
	return k.text.String()
}

func (k *skeleton) line(format string, args ...any) { fmt.Fprintf(&k.text, format+"\n", args...) }

const unlessStopped = "#ifndef FUSEC_STOPPED"

func (k *skeleton) visit(v *visit) {
	for i, d := range v.Directives {
		switch {
		case d.Opens(), d.Continues():
			if d.Opens() {
				k.line(unlessStopped)
			}
			k.line("%s\n\"%d\\n\"", k.spell(k.locate(d, v.File)), v.first+i)
		case d.Name == "endif":
			k.line("#endif\n#endif")
		case d.Includes():
			k.site(v.sites[i])
		case d.IsOnce():
			k.line("#define %s", v.OnceMacro())
		case d.Name == "define", d.Name == "undef", d.Name == "pragma" && strings.HasSuffix(d.Word(), "_macro"):
			k.line("%s /**/", k.spell(d)) // the comment keeps a last backslash from joining lines
		}
	}
}

func (k *skeleton) site(at *site) {
	conditions := []string{unlessStopped}
	if at.file != nil && at.file.Once() {
		conditions = append(conditions, "#ifndef "+at.file.OnceMacro())
	}
	if at.file != nil && at.visit == nil && at.file.Guard() != "" {
		conditions = append(conditions, k.spell(at.file.Directives[0]))
	}
	k.line("%s", strings.Join(conditions, "\n"))
	switch {
	case at.visit != nil:
		k.line(`"%d\n"`, at.number)
		k.visit(at.visit)
	case at.Header() == "":
		k.line("\"%d=\" FUSEC_TEXT(%s) \"\\n\"\n#define FUSEC_STOPPED", at.number, csource.Spell(at.Args))
	default:
		k.line("\"%d\\n\"\n#define FUSEC_STOPPED", at.number)
	}
	k.text.WriteString(strings.Repeat("#endif\n", len(conditions)))
}

// locate gives each __has_include of a file that is found its whole path: a skeleton is in no folder.
func (k *skeleton) locate(d csource.Directive, in *csource.File) csource.Directive {
	for i := 0; i < len(d.Args); i++ {
		header := headerTested(d.Args[i:])
		if header == "" {
			continue
		}
		if f, _, _ := k.finder.Find(header, in); f != nil {
			path, _ := filepath.Abs(f.Path) // without a working folder, nothing was found by a relative path
			d.Args = slices.Clone(d.Args)
			d.Args[i+2].Text = `"` + filepath.ToSlash(path) + `"`
		}
	}
	return d
}

// headerTested returns the name in quotes if some tokens start with __has_include of one, and else "".
func headerTested(tokens []csource.Token) string {
	if len(tokens) < 3 || tokens[0].Text != "__has_include" || tokens[1].Text != "(" || !csource.IsHeader(tokens[2].Text) {
		return ""
	}
	return tokens[2].Text
}

// misplaced reports whether an __has_include may look beside an included file, where locate cannot see its operand.
func (t *tree) misplaced() bool {
	hidden := false
	t.directives(func(d csource.Directive) {
		for i, token := range d.Args {
			rest := d.Args[i:]
			switch {
			case !strings.HasPrefix(token.Text, "__has_include"), d.Name == "define" && i == 0:
			case token.Text == "__has_include" && len(rest) > 2 && rest[2].Text == "<":
			case d.Name == "define", len(rest) > 1 && rest[1].Text == "(" && headerTested(rest) == "":
				hidden = true
			}
		}
	})
	return hidden && slices.ContainsFunc(t.files[1:], func(f *csource.File) bool { return f.Name != filepath.Base(f.Path) })
}
