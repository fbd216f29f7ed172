// Package codegen writes kernels as OpenCL C, the one form that every driver takes.
//
// Integers are declared unsigned, so that they wrap as the IR says. Contraction is turned off, so a product
// and a sum are rounded once only where the kernel's source allowed it.
package codegen

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

// Options say what code is for.
type Options struct {
	Target ir.Target
	// Strict rounds every product, even where the source allowed a fused multiply-add.
	Strict bool
	// Local, unless zero, is the only work-group size with which the kernel will be launched.
	Local [3]int64
}

// A Program is the source of one kernel.
type Program struct {
	Name   string // of the kernel
	Source string
	// Options are the build options that it needs.
	Options string
}

// Generate writes a kernel, which must be valid and not opaque.
func Generate(k *ir.Kernel, opts Options) Program {
	g := &generator{opts: opts, name: "fusec_" + identifier(k.Name), preamble: map[string]bool{}}
	g.kernel = g.layOut(k)
	g.schedule = newSchedule(g.kernel.Body, g.inlinable)
	g.block(g.schedule.root)

	var out strings.Builder
	out.WriteString(numerics.Pragma)
	if opts.Strict {
		out.WriteString(numerics.NeededSeals(opts.Target, k).Prelude() + numerics.StandIns(opts.Target, k))
	}
	params, variables := g.declarations()
	for _, line := range slices.Sorted(maps.Keys(g.preamble)) { // pragmas, then tables, then types
		out.WriteString(line + "\n")
	}
	out.WriteString("\n")
	if l := opts.Local; l[0] > 0 {
		fmt.Fprintf(&out, "__attribute__((reqd_work_group_size(%d, %d, %d)))\n", l[0], l[1], l[2])
	}
	for _, a := range attribute.Binding(k.Attributes) {
		out.WriteString(a + "\n")
	}
	fmt.Fprintf(&out, "kernel void %s(%s) {\n", g.name, strings.Join(params, ", "))
	for _, line := range slices.Concat(variables, g.temporaries) {
		out.WriteString("  " + line + ";\n")
	}
	out.WriteString(g.body.String() + "}\n")

	flags := strings.TrimSpace("-w " + k.Math) // a driver may print warnings where the user sees them
	if k.Std != "" {
		flags += " -cl-std=" + k.Std
	}
	if opts.Strict {
		flags += numerics.StrictOptions(opts.Target)
	}
	return Program{Name: g.name, Source: out.String(), Options: flags}
}

type generator struct {
	opts     Options
	name     string
	kernel   *ir.Kernel
	objects  map[*ir.Memory]*object
	indexed  map[*ir.Value]bool // accesses whose first operand counts elements, not bytes
	schedule *schedule

	preamble    map[string]bool
	temporaries []string
	body        strings.Builder
	depth       int
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// identifier makes any name safe to begin an identifier with. Lower case keeps it clear of macros.
func identifier(name string) string {
	name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "_"), "_")
	if name == "" || name[0] <= '9' {
		name = "m" + name
	}
	return name[:min(len(name), 48)]
}

func (g *generator) enable(extension string) {
	g.preamble[fmt.Sprintf("#ifdef %s\n#pragma OPENCL EXTENSION %[1]s : enable\n#endif", extension)] = true
}

// typeName returns the C type that holds a t.
func (g *generator) typeName(t ir.Type) string {
	switch t.Elem() {
	case ir.F16:
		g.preamble["#pragma OPENCL EXTENSION cl_khr_fp16 : enable"] = true // NVIDIA takes it without defining the macro
	case ir.F64:
		g.enable("cl_khr_fp64")
	}
	if t.Elem().IsInt() {
		return "u" + t.C()
	}
	return t.C()
}
