// Package starter writes a first graph file for some kernels, from their signatures and from what they touch.
package starter

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/ir"
)

// A Program is a source file, as the graph file is to name it, and its kernels.
type Program struct {
	File, Options string
	Kernels       []*fusec.Kernel
}

// SchemaFile is where the graph file tells editors to look for the schema.
const SchemaFile = "graph.schema.json"

const preface = `# yaml-language-server: $schema=%[1]s
# For completion in an editor: fusec init --schema -o %[1]s
#
# This launches each kernel once, with guessed sizes and values. To make it your own:
#   1. put the commands in your program's order, with its ranges and arguments;
#   2. where one kernel reads what another wrote, give both the same buffer;
#   3. add "internal: true" to each buffer that nobody needs after a run.
# Then try fusec explain, fusec verify and fusec bench on it.
version: 1

# Any number below may be an expression over these. --set n=... replaces one.
params:
  n: %[2]d

# A program may have options: -DNAME=${n} -I folder
programs:
`

// Write returns a graph file that launches each kernel once.
func Write(ctx context.Context, d *fusec.Device, programs []Program) (string, error) {
	kernels := lo.FlatMap(programs, func(p Program, _ int) []*fusec.Kernel { return p.Kernels })
	w := &writer{n: pickSize(kernels)}
	owners := lo.CountValuesBy(kernels, (*fusec.Kernel).Name)
	var out strings.Builder
	fmt.Fprintf(&out, preface, SchemaFile, w.n)
	var names []string
	for _, p := range programs {
		fmt.Fprintf(&out, "  - file: %s\n", quote(p.File))
		if p.Options != "" {
			fmt.Fprintf(&out, "    options: %s\n", quote(p.Options))
		}
		prefix := ""
		if slices.ContainsFunc(p.Kernels, func(k *fusec.Kernel) bool { return owners[k.Name()] > 1 }) {
			name := fresh(strings.TrimSuffix(filepath.Base(p.File), filepath.Ext(p.File)), names)
			prefix, names = name+".", append(names, name)
			fmt.Fprintf(&out, "    name: %s\n", quote(name))
		}
		for _, k := range p.Kernels {
			l := guess(ctx, d, k, w.n)
			if err := ctx.Err(); err != nil {
				return "", err
			}
			w.command(prefix+k.Name(), l)
		}
	}
	out.WriteString("\n# init is a number, a list, iota, random, {random: [low, high]} or FILE.npy; without it, zeros.\nbuffers:\n")
	for _, b := range w.buffers {
		fmt.Fprintf(&out, "  %s\n", b)
	}
	out.WriteString("\n# There is also {fill: x, value: 0}, {copy: x, to: y} and {repeat: 10, commands: [...]}.\ncommands:\n")
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, w.commands.String())
	err := table.Flush()
	return out.String(), err
}

type writer struct {
	n        int
	buffers  []*buffer
	commands strings.Builder
}

// A buffer's count is in elements of the kernels' type, of which its own may take several.
type buffer struct {
	name, typ     string
	times         int64
	margin, count amount
	random        bool
	note          string
}

func (b *buffer) String() string {
	count := b.count.text
	if b.margin.value > 0 {
		count = b.margin.text + " + " + count
	}
	if b.times > 1 {
		count = fmt.Sprintf("%d * (%s)", b.times, count)
	}
	return fmt.Sprintf("%s: {type: %s, count: %s%s}%s", quote(b.name), b.typ, count, lo.Ternary(b.random, ", init: random", ""), b.note)
}

func (w *writer) command(name string, l launch) {
	if l.problem != "" {
		fmt.Fprintf(&w.commands, "  # %s is left out: %s\n", name, strings.Join(strings.Fields(l.problem), " "))
		return
	}
	list := func(items []string) string {
		return lo.Ternary(len(items) == 1, items[0], "["+strings.Join(items, ", ")+"]")
	}
	fmt.Fprintf(&w.commands, "  - kernel: %s\n    global: %s\n", quote(name), list(slices.Repeat([]string{"n"}, l.dims)))
	if l.local != nil {
		fmt.Fprintf(&w.commands, "    local: %s\n", list(lo.Map(l.local, func(size, _ int) string { return strconv.Itoa(size) })))
	}
	if len(l.args) > 0 {
		w.commands.WriteString("    args:\n")
	}
	for _, a := range l.args {
		text, declared := a.text, a.Type+" "+a.Name
		if a.Space != ir.Private {
			declared = fmt.Sprintf("%s %s *%s", a.Space, a.Type, a.Name)
		}
		if a.Space == ir.Local {
			text = fmt.Sprintf("{local: %d}", a.localBytes)
		} else if a.Space != ir.Private {
			text = w.pointer(a)
		}
		fmt.Fprintf(&w.commands, "      - %s\t# %s\n", text, declared)
	}
}

// pointer returns the argument for a pointer. Floats of the same name and type share a buffer. Integers do not:
// what one kernel writes might be another's index.
func (w *writer) pointer(a argument) string {
	t, known := number.TypeNamed(a.Type)
	b, shared := lo.Find(w.buffers, func(b *buffer) bool {
		return known && t.IsFloat() && b.name == a.Name && b.typ == a.Type && b.margin == a.margin
	})
	if !shared {
		taken := append(lo.Map(w.buffers, func(b *buffer, _ int) string { return b.name }), "n")
		b = &buffer{name: fresh(a.Name, taken), typ: a.Type, times: 1, margin: a.margin, random: known && t.IsFloat() && a.read}
		w.buffers = append(w.buffers, b)
		if !known {
			b.typ, b.times, b.note = "uchar", a.elementSize(), "  # the bytes of "+a.Type
		}
	}
	if a.count.value >= b.count.value {
		b.count = a.count
	}
	if a.unsure && b.note == "" {
		b.note = "  # fusec cannot tell how much of it is used"
	}
	switch {
	case b.margin.value == 0:
		return quote(b.name)
	case b.times > 1:
		return fmt.Sprintf("%s + %d * %s", b.name, b.times, b.margin.text)
	}
	return b.name + " + " + b.margin.text
}

var (
	notInName = regexp.MustCompile(`[^\pL\pN_]+`)
	plain     = regexp.MustCompile(`^(?:[\pL_]|\.\./)[\pL\pN_./-]*$`)
)

// fresh returns a name like the wanted one that differs from some others in more than its case, as files must.
func fresh(wanted string, taken []string) string {
	base := notInName.ReplaceAllString(wanted, "_")
	name := base
	for i := 2; name == "" || slices.ContainsFunc(taken, func(t string) bool { return strings.EqualFold(t, name) }); i++ {
		name = fmt.Sprint(base, "_", i)
	}
	return name
}

// quote returns YAML for a string. Go's escapes are YAML's too.
func quote(text string) string {
	if plain.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}
