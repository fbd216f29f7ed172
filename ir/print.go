package ir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// The text form has one thing on each line: some words, then attributes that are left out when zero.

// String returns the graph in the form that [Parse] reads.
func (g *Graph) String() string {
	p := &printer{}
	buffers := map[*Buffer]int{}
	for i, b := range g.Buffers {
		buffers[b] = i
		p.printf("buffer b%d %q size=%d", i, b.Name, b.Size)
		p.flag("internal", b.Internal)
		p.flag("noinit", b.NoInit)
		p.flag("temporary", b.Temporary)
		p.flag("exposed", b.Exposed)
		p.flag("concurrent", b.Concurrent)
		p.list("scratch", lo.Map(b.Scratch, func(r [2]int64, _ int) string { return fmt.Sprint(r[0], ":", r[1]) }))
		if b.Parent != nil {
			p.printf(" in=%s", argText(Arg{Kind: PointerArg, Buffer: b.Parent, Offset: b.Start}, buffers))
		}
		if b.Scope != ScopeNone {
			p.printf(" scope=%s", b.Scope)
		}
		p.printf("\n")
	}
	kernels := map[*Kernel]int{}
	for _, n := range g.Nodes {
		if _, seen := kernels[n.Kernel]; !seen && n.Kernel != nil {
			kernels[n.Kernel] = len(kernels)
			p.kernel(n.Kernel, kernels[n.Kernel])
		}
	}
	nodes := g.index()
	for i, n := range g.Nodes {
		p.printf("node n%d %s", i, n.Kind)
		if n.Kernel != nil {
			p.printf(" code=k%d", kernels[n.Kernel])
			p.extent(n.Range)
		}
		p.number("size", n.Size)
		p.number("element", n.Element)
		if c := n.Control; c != nil {
			p.number("control", int64(c.ID))
			p.number("limit", c.Limit)
			p.flag("guarded", c.Guarded)
		}
		p.list("args", lo.Map(n.Args, func(a Arg, _ int) string { return argText(a, buffers) }))
		p.list("after", lo.Map(n.After, func(m *Node, _ int) string { return fmt.Sprint("n", nodes[m]) }))
		p.list("commands", lo.Map(n.Commands, func(c, _ int) string { return strconv.Itoa(c) }))
		p.flag("alone", n.Alone)
		p.number("queue", int64(n.Queue))
		p.text("label", n.Label)
		p.printf("\n")
	}
	return p.String()
}

// String returns the kernel in the form that [ParseKernel] reads.
func (k *Kernel) String() string {
	p := &printer{}
	p.kernel(k, 0)
	return p.String()
}

func argText(a Arg, buffers map[*Buffer]int) string {
	switch a.Kind {
	case PointerArg:
		return fmt.Sprintf("b%d+%d", buffers[a.Buffer], a.Offset)
	case LocalArg:
		return fmt.Sprintf("local:%d", a.Size)
	case NullArg:
		return "null"
	case LoadArg:
		return fmt.Sprintf("load:%d:b%d+%d", a.Size, buffers[a.Buffer], a.Offset)
	}
	if a.Slot != 0 {
		return fmt.Sprintf("bytes:%x:%d", a.Bytes, a.Slot)
	}
	return fmt.Sprintf("bytes:%x", a.Bytes)
}

type printer struct {
	strings.Builder
	values   map[*Value]int
	memories map[*Memory]int
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.Builder, format, args...) }

func (p *printer) flag(name string, set bool) {
	if set {
		p.printf(" %s", name)
	}
}

func (p *printer) number(name string, n int64) {
	if n != 0 {
		p.printf(" %s=%d", name, n)
	}
}

func (p *printer) text(name, s string) {
	if s != "" {
		p.printf(" %s=%q", name, s)
	}
}

func (p *printer) list(name string, items []string) {
	if len(items) > 0 {
		p.printf(" %s=%s", name, strings.Join(items, ","))
	}
}

func (p *printer) extent(r Range) {
	sizes := func(name string, v [3]int64) {
		p.list(name, lo.Map(v[:min(max(r.Dims, 0), 3)], func(n int64, _ int) string { return fmt.Sprint(n) }))
	}
	sizes("global", r.Global)
	if r.Local != [3]int64{} {
		sizes("local", r.Local)
	}
	if r.Offset != [3]int64{} {
		sizes("offset", r.Offset)
	}
}

func (p *printer) kernel(k *Kernel, index int) {
	p.printf("kernel k%d %q", index, k.Name)
	p.number("program", int64(k.Program))
	p.text("opaque", k.Opaque)
	p.text("math", k.Math)
	p.text("std", k.Std)
	p.text("attributes", strings.Join(k.Attributes, "\n"))
	p.printf(" {\n")
	p.memories, p.values = map[*Memory]int{}, map[*Value]int{}
	for i, m := range k.Memories() {
		p.memories[m] = i
		p.printf("  memory m%d %q %s", i, m.Name, m.Space)
		p.number("size", m.Size)
		p.number("align", m.Align)
		if len(m.Init) > 0 {
			p.printf(" init=%x", m.Init)
		}
		p.printf("\n")
	}
	for _, param := range k.Params {
		if param.Mem != nil {
			p.printf("  param %q m%d\n", param.Name, p.memories[param.Mem])
		} else {
			p.printf("  param %q %s\n", param.Name, param.Type)
		}
	}
	for v := range Walk(k.Body) {
		p.values[v] = len(p.values)
	}
	p.body(k.Body, "  ")
	p.printf("}\n")
}

func (p *printer) value(v *Value) string {
	if i, ok := p.values[v]; ok {
		return fmt.Sprint("v", i)
	}
	return "undefined"
}

func (p *printer) body(body []*Value, indent string) {
	for _, v := range body {
		p.printf("%s%s = %s %s", indent, p.value(v), v.Op, v.Type)
		for _, a := range v.Args {
			p.printf(" %s", p.value(a))
		}
		if v.Mem != nil {
			p.printf(" mem=m%d", p.memories[v.Mem])
		}
		p.number("int", v.Int)
		p.text("name", v.Name)
		if v.Guard != nil {
			p.printf(" if=%s", p.value(v.Guard))
		}
		p.flag("volatile", v.Volatile)
		p.text("sight", v.Sight)
		p.text("file", v.Pos.File)
		p.number("line", int64(v.Pos.Line))
		if v.Op == OpLoop {
			p.printf(" {\n")
			p.body(v.Body, indent+"  ")
			p.printf("%s}", indent)
		}
		p.printf("\n")
	}
}
