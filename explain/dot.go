package explain

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// WriteDOT writes the graph for Graphviz: each command, in a box with those that share its launch, and its dependences.
// An edge names the buffers that pass along it, and is dashed if all of them were internalized.
func (r *Report) WriteDOT(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "digraph fusec {\n  label=%s;\n  labelloc=t;\n  node [shape=box, style=\"rounded,filled\", fillcolor=white];\n", quoted(r.Title))
	node := func(indent string, i int, more string) {
		fmt.Fprintf(out, "%sc%d [label=%s%s];\n", indent, i, quoted(r.Recorded[i].Name, r.Recorded[i].Place), more)
	}
	for i, g := range r.Groups {
		fmt.Fprintf(out, "  subgraph cluster_%d {\n    label=%s;\n    style=filled;\n    color=\"#e3ecfa\";\n", i, quoted(fmt.Sprintf("group %d", i), g.summary()))
		for _, c := range g.Commands {
			node("    ", c, "")
		}
		fmt.Fprintln(out, "  }")
	}
	internalized := lo.Keyify(r.Internalized)
	for i, c := range r.Recorded {
		if c.Group < 0 && (works(c.Kind) || len(c.After) > 0) {
			node("  ", i, ", color=gray, fontcolor=gray")
		}
		for _, j := range c.After {
			passed := lo.Filter(c.Reads, func(b string, _ int) bool { return slices.Contains(r.Recorded[j].Writes, b) })
			gone := len(passed) > 0 && lo.EveryBy(passed, func(b string) bool { return lo.HasKey(internalized, b) })
			fmt.Fprintf(out, "  c%d -> c%d [label=%s%s];\n", j, i, quoted(strings.Join(passed, ", ")), lo.Ternary(gone, ", style=dashed", ""))
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// Graphviz gives meaning to a backslash in a label, and to HTML's entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// quoted returns a label of some lines.
func quoted(lines ...string) string {
	const longest = 1000 // Graphviz refuses a string of 16 KiB
	return `"` + strings.Join(lo.Map(lines, func(l string, _ int) string { return dotEscapes.Replace(printable(shorten(l, longest))) }), `\n`) + `"`
}
