package preprocess

import (
	"fmt"
	"strings"
)

// An Echo has the driver preprocess directives and string literals, and returns what the literals that are left hold.
// FUSEC_TEXT(x) is a literal of the expansion of x, in parentheses.
type Echo func(text string) (string, error)

// The parentheses let an expansion have commas: OpenCL C does not promise variadic macros.
const quoting = "#define FUSEC_QUOTE(x) #x\n#define FUSEC_TEXT(x) FUSEC_QUOTE((x))\n"

// Probe returns the kernel for an Echo, in OpenCL C 1.2. Each work-item writes a byte of the answer, or a NUL beyond
// its end. It has no loop, since one over a constant array kills Mesa's rusticl.
func Probe(text string) string {
	return quoting + "__constant char fusec_text[] = \"\"\n" + text + `;
__kernel void fusec_probe(__global char *fusec_out) {
  fusec_out[get_global_id(0)] = fusec_text[get_global_id(0) < sizeof(fusec_text) ? get_global_id(0) : sizeof(fusec_text) - 1];
}
`
}

// probedLine is what __LINE__ expands to if the driver heeds #line.
const probedLine = "31000"

// Macros returns the expansion of each of the names that the driver defines. A name may also be an operator's call,
// such as __has_builtin(x).
func (echo Echo) Macros(names []string) (map[string]string, error) {
	var b strings.Builder
	for i, name := range names {
		bare, _, _ := strings.Cut(name, "(")
		expansion := "FUSEC_TEXT(" + name + ")"
		fmt.Fprintf(&b, "#ifdef %s\n", bare)
		switch {
		case operator.MatchString(name): // it is an error without its operand
			expansion = `"` + name + `"`
		case name == "__LINE__":
			b.WriteString("#line " + probedLine + "\n")
		}
		fmt.Fprintf(&b, "\"%d=\" %s \"\\n\"\n#endif\n", i, expansion)
	}
	text, err := echo(b.String())
	if err != nil {
		return nil, err
	}
	reached, err := parseWitnesses(text)
	defined := map[string]string{}
	for i, name := range names {
		if reached.has(i) {
			defined[name] = reached[i]
		}
	}
	return defined, err
}
