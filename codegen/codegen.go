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

	"github.com/samber/lo"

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
	p := assemble([]*ir.Kernel{k}, opts, g.preamble, g.definition(k))
	p.Name = g.name
	return p
}

// GenerateAll writes kernels as one source, in which each has its own name. They have the same Math, and their options
// differ at most in Local.
func GenerateAll(kernels []*ir.Kernel, opts []Options) Program {
	if len(kernels) == 0 {
		return Program{Source: numerics.Pragma}
	}
	var definitions strings.Builder
	preamble := map[string]bool{}
	for i, k := range kernels {
		g := &generator{opts: opts[i], name: k.Name, suffix: fmt.Sprint("_", i), preamble: preamble}
		definitions.WriteString(g.definition(k))
	}
	return assemble(kernels, opts[0], preamble, definitions.String())
}

func (g *generator) definition(k *ir.Kernel) string {
	g.kernel = g.layOut(k)
	g.schedule = newSchedule(g.kernel.Body, g.inlinable)
	g.block(g.schedule.root)

	var out strings.Builder
	params, variables := g.declarations()
	out.WriteString("\n")
	if l := g.opts.Local; l[0] > 0 {
		fmt.Fprintf(&out, "__attribute__((reqd_work_group_size(%d, %d, %d)))\n", l[0], l[1], l[2])
	}
	for _, a := range attribute.Binding(k.Attributes) {
		out.WriteString(a + "\n")
	}
	fmt.Fprintf(&out, "kernel void %s(%s) {\n", g.name, strings.Join(params, ", "))
	for _, line := range slices.Concat(variables, g.temporaries) {
		out.WriteString("  " + line + ";\n")
	}
	return out.String() + g.body.String() + "}\n"
}

// assemble puts before the definitions of some kernels what they need.
func assemble(kernels []*ir.Kernel, opts Options, preamble map[string]bool, definitions string) Program {
	var out strings.Builder
	out.WriteString(numerics.Pragma)
	if opts.Strict {
		out.WriteString(numerics.NeededSeals(opts.Target, kernels...).Prelude() + numerics.StandIns(opts.Target, kernels...))
	}
	for _, line := range slices.Sorted(maps.Keys(preamble)) { // pragmas, then tables, then types
		out.WriteString(line + "\n")
	}
	flags := strings.TrimSpace("-w " + kernels[0].Math) // a driver may print warnings where the user sees them
	if std := slices.Max(lo.Map(kernels, func(k *ir.Kernel, _ int) string { return k.Std })); std != "" {
		flags += " -cl-std=" + std
	}
	if opts.Strict {
		flags += numerics.StrictOptions(opts.Target)
	}
	return Program{Source: out.String() + definitions, Options: flags}
}

type generator struct {
	opts     Options
	name     string
	suffix   string // of the names of its memories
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
