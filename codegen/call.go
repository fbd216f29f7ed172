package codegen

import (
	"fmt"
	"strings"

	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
)

// temporary declares a variable for a built-in to read or write through a pointer.
func (g *generator) temporary(typ string) string {
	name := fmt.Sprint("t", len(g.temporaries))
	g.temporaries = append(g.temporaries, typ+" "+name)
	return name
}

// call writes a call of a built-in with exactly the argument types that the source had.
func (g *generator) call(v *ir.Value) string {
	name, rest := v.Callee(), v.Args
	switch {
	case name == "vload_half":
		return fmt.Sprintf("(%s = %s, vload_half(0, (private half *)&%[1]s))", g.temporary(g.aliasing("ushort")), g.bare(rest[0]))
	case strings.HasPrefix(name, "vstore_half"):
		return fmt.Sprintf("(%s(%s, 0, (private half *)&%s), %[3]s)", name, g.bare(rest[0]), g.temporary(g.aliasing("ushort")))
	case name == "mad" && quirk.ScalarCalls.Of(g.opts.Target) && !g.opts.Strict:
		name = g.mulAdd(v.Type)
	case strings.Contains(name, "sub_group"):
		g.enable("cl_khr_subgroups")
	case v.Op == ir.OpAtomic && (strings.HasPrefix(name, "atom_") || v.Accessed().Size() == 8):
		for _, kind := range []string{"global_int32", "local_int32", "int64"} {
			g.enable("cl_khr_" + kind + "_base_atomics")
			g.enable("cl_khr_" + kind + "_extended_atomics")
		}
	}
	words, _ := v.Signature() // the kernel is valid
	args, second := make([]string, len(words)), ""
	for i, w := range words {
		switch {
		case i == 0 && v.Op == ir.OpAtomic:
			args[i], rest = g.pointer(v, w.Text), rest[1:]
		case w.Type == ir.Void:
			args[i] = w.Text
		case w.Out:
			second = g.temporary(w.Text)
			args[i] = "&" + second
		default:
			args[i], rest = g.argument(w, rest[:w.Type.Lanes()]), rest[w.Type.Lanes():]
		}
	}
	text := name + "(" + strings.Join(args, ", ") + ")"
	if v.Op == ir.OpCall && v.Int == 1 {
		text = "(" + text + ", " + second + ")"
	}
	switch {
	case !v.Type.Elem().IsInt():
		return text
	case v.Type.Lanes() > 1:
		return "as_" + g.typeName(v.Type) + "(" + text + ")"
	}
	return g.cast(v.Type, text)
}

func (g *generator) argument(w ir.Word, lanes []*ir.Value) string {
	texts := make([]string, len(lanes))
	for i, x := range lanes {
		texts[i] = g.bare(x)
		if x.Type.IsInt() && !strings.HasPrefix(w.Text, "u") {
			texts[i] = g.signed(x)
		}
	}
	if len(lanes) == 1 {
		return texts[0]
	}
	return "(" + w.Text + ")(" + strings.Join(texts, ", ") + ")"
}
