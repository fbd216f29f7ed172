package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// An object is a Memory as C sees it: an array of one element type. Drivers assume that accesses of
// different types do not overlap, so values of another type of the same size are reinterpreted, and
// memory that is used with several sizes, or by several names, goes through types that may alias.
type object struct {
	name    string
	element ir.Type
	aliased bool
	written bool
}

// layOut chooses the objects, and returns k with offsets turned into indices where they divide.
func (g *generator) layOut(k *ir.Kernel) *ir.Kernel {
	k = joinTables(k, g.opts.Target)
	g.objects, g.indexed = map[*ir.Memory]*object{}, map[*ir.Value]bool{}
	unknownMemory := k.Any(func(v *ir.Value) bool { return v.Op.IsAccess() && v.Mem == nil })
	for i, m := range k.Memories() {
		// A serial number in a name would make equal kernels differ, and each be built anew.
		name := identifier(strings.TrimRight(m.Name, "0123456789"))
		g.objects[m] = &object{name: fmt.Sprintf("%s_%d%s", name, i, g.suffix), aliased: unknownMemory || m.Size == 0, written: unknownMemory}
	}
	for _, p := range k.Params {
		if p.Mem != nil && p.Mem.Space == ir.Private {
			g.objects[p.Mem].element, g.objects[p.Mem].aliased = ir.I8, true
		}
	}
	for v := range ir.Walk(k.Body) {
		if o := g.objects[v.Mem]; o != nil && v.Op.IsAccess() {
			t := v.Accessed().Elem()
			if v.Mem.Init != nil {
				t = ir.Int(t.Size())
			}
			if o.element == ir.Void {
				o.element = t
			}
			o.aliased = o.aliased || t.Size() != o.element.Size() || v.Op == ir.OpAtomic
			o.written = o.written || v.Op != ir.OpLoad
		}
	}
	for _, o := range g.objects {
		o.element = max(o.element, ir.I8)
	}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		o := g.objects[old.Mem]
		if o == nil || !old.Op.IsAccess() {
			return r.Copy(old)
		}
		v := r.Draft(old)
		index := divide(r.Builder, v.Args[0], o.element.Size())
		if index != nil {
			v.Args[0] = index
		}
		made := r.Emit(v)
		g.indexed[made] = index != nil
		return made
	})
}

// divide returns x / n if x is plainly a multiple of n, and else nil.
func divide(b *ssa.Builder, x *ir.Value, n int64) *ir.Value {
	switch {
	case n == 1:
		return x
	case x.Op == ir.OpConst && x.Int%n == 0:
		return b.Index(x.Int / n)
	case x.Op == ir.OpMul && x.Args[1].Op == ir.OpConst && x.Args[1].Int%n == 0:
		return b.With(ir.OpMul, x.Args[0], x.Args[1].Int/n)
	case x.Op == ir.OpAdd:
		if right := divide(b, x.Args[1], n); right != nil {
			if left := divide(b, x.Args[0], n); left != nil {
				return b.Binary(ir.OpAdd, left, right)
			}
		}
	}
	return nil
}

// aliasing returns a name for a C type under which it may alias any other.
func (g *generator) aliasing(name string) string {
	g.preamble[fmt.Sprintf("typedef %s __attribute__((may_alias)) any_%[1]s;", name)] = true
	return "any_" + name
}

// pointer returns the address of an access as a pointer to a C type.
func (g *generator) pointer(v *ir.Value, to string) string {
	at, space := g.operand(v.Args[0]), v.Space()
	if o := g.objects[v.Mem]; g.indexed[v] {
		at = fmt.Sprintf("(%s + %s)", o.name, at)
	} else if o != nil {
		at = fmt.Sprintf("((%s uchar *)%s + %s)", space, o.name, at)
	}
	if v.Volatile || v.Op == ir.OpAtomic {
		to = "volatile " + to
	}
	return fmt.Sprintf("(%s %s *)%s", space, to, at)
}

// place returns the C lvalue of a load or store, and its type.
func (g *generator) place(v *ir.Value) (string, ir.Type) {
	o, t := g.objects[v.Mem], v.Accessed()
	switch {
	case o == nil || o.aliased || t.Lanes() > 1:
		return "*" + g.pointer(v, g.aliasing(g.typeName(t))), t
	case g.indexed[v] && !v.Volatile:
		return fmt.Sprintf("%s[%s]", o.name, g.bare(v.Args[0])), o.element
	}
	return "*" + g.pointer(v, g.typeName(o.element)), o.element
}

// declarations returns the kernel's parameters and its arrays, and puts its tables in the preamble.
func (g *generator) declarations() (params, variables []string) {
	isParam := map[*ir.Memory]bool{}
	// To a driver, restrict also says that no other work-item changes the memory, even across a barrier.
	shared := g.kernel.Any(func(v *ir.Value) bool {
		return traits.IsBarrier(v) || traits.Rigid(v) || v.Op == ir.OpAtomic || v.Op.IsAccess() && v.Mem == nil
	})
	for i, p := range g.kernel.Params {
		isParam[p.Mem] = true
		switch m, o := p.Mem, g.objects[p.Mem]; {
		case m == nil:
			params = append(params, g.typeName(p.Type)+" "+g.paramName(int64(i)))
		case m.Space == ir.Private:
			g.preamble[fmt.Sprintf("typedef struct { uchar bytes[%d] __attribute__((aligned(%d))); } %s_type;", m.Size, m.Align, o.name)] = true
			params = append(params, fmt.Sprintf("%s_type %[1]s_value", o.name))
			variables = append(variables, fmt.Sprintf("private uchar *%s = %[1]s_value.bytes", o.name))
		default:
			words := []string{m.Space.String(), "const", g.typeName(o.element), "*restrict " + o.name}
			if m.Size == 0 || o.written && shared {
				words[3] = "*" + o.name
			}
			if o.written {
				words = slices.Delete(words, 1, 2)
			}
			params = append(params, strings.Join(words, " "))
		}
	}
	for _, m := range g.kernel.Memories() {
		if isParam[m] {
			continue
		}
		o := g.objects[m]
		count := (m.Size + o.element.Size() - 1) / o.element.Size()
		array := fmt.Sprintf("%s %s %s[%d] __attribute__((aligned(%d)))", m.Space, g.typeName(o.element), o.name, count, max(m.Align, o.element.Size()))
		if m.Space == ir.Constant {
			g.preamble[array+" = {"+g.table(m.Init, o.element)+"};"] = true
		} else {
			variables = append(variables, array)
		}
	}
	return params, variables
}

func (g *generator) table(data []byte, element ir.Type) string {
	var out strings.Builder
	for word := range slices.Chunk(data, int(element.Size())) {
		if out.Len() > 0 {
			out.WriteString(", ")
		}
		out.WriteString("0x")
		for _, b := range slices.Backward(word) {
			fmt.Fprintf(&out, "%02x", b)
		}
	}
	return out.String()
}

func (g *generator) paramName(i int64) string {
	return fmt.Sprintf("%s_p%d", identifier(g.kernel.Params[i].Name), i)
}
