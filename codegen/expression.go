package codegen

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// Every expression has exactly the C type that typeName gives, so that overloads resolve as they should.

// inlinable reports whether v may be written in place at its one use.
func (g *generator) inlinable(v *ir.Value) bool {
	return v.Op.Pure() && v.Op != ir.OpCall && (!v.Op.Guarded() || ssa.SafeDivisor(v.Args[1])) && v.Op != ir.OpFDiv
}

// bare returns v as an expression that stands by itself.
func (g *generator) bare(v *ir.Value) string {
	if g.schedule.inlined[v] {
		return g.expression(v)
	}
	return g.variable(v)
}

// operand returns v as an expression that may stand beside any operator.
func (g *generator) operand(v *ir.Value) string {
	text, depth := g.bare(v), 0
	for i, c := range text {
		switch {
		case c == '(' && (i > 0 || depth > 0):
			depth++
		case c == ')':
			depth--
		case depth == 0 && strings.ContainsRune(" (-!", c):
			return "(" + text + ")"
		}
	}
	return text
}

func (g *generator) signed(v *ir.Value) string {
	if v.Op == ir.OpConst && v.Type == ir.I32 && v.Int > math.MinInt32 {
		return fmt.Sprint(v.Int)
	}
	return fmt.Sprintf("(%s)%s", v.Type.C(), g.operand(v))
}

func (g *generator) cast(t ir.Type, text string) string {
	return fmt.Sprintf("(%s)%s", g.typeName(t), text)
}

func (g *generator) reinterpret(to, from ir.Type, text string) string {
	if to == from {
		return text
	}
	return fmt.Sprintf("as_%s(%s)", g.typeName(to), text)
}

var (
	operators = map[ir.Op]string{
		ir.OpAdd: "+", ir.OpSub: "-", ir.OpMul: "*", ir.OpAnd: "&", ir.OpOr: "|", ir.OpXor: "^",
		ir.OpShl: "<<", ir.OpShrU: ">>", ir.OpShrS: ">>", ir.OpDivS: "/", ir.OpDivU: "/", ir.OpRemS: "%", ir.OpRemU: "%",
		ir.OpEq: "==", ir.OpLtS: "<", ir.OpLtU: "<",
		ir.OpFAdd: "+", ir.OpFSub: "-", ir.OpFMul: "*", ir.OpFDiv: "/", ir.OpFEq: "==", ir.OpFLt: "<", ir.OpFLe: "<=",
	}
)

func (g *generator) expression(v *ir.Value) string {
	arg := func(i int) string {
		if v.Op.Signed() {
			return g.signed(v.Args[i])
		}
		return g.operand(v.Args[i])
	}
	if numerics.OwnQuotient(v, g.kernel, g.opts.Target) {
		return g.quotient(v.Args[0], v.Args[1])
	}
	if operators[v.Op] != "" {
		return g.binary(v, arg(0), arg(1))
	}
	switch v.Op {
	case ir.OpConst:
		return g.constant(v)
	case ir.OpParam:
		return g.paramName(v.Int)
	case ir.OpAddr:
		return "(ulong)" + g.objects[v.Mem].name
	case ir.OpWorkDim:
		return "(ulong)get_work_dim()"
	case ir.OpMinU, ir.OpMaxU:
		return fmt.Sprintf("%s(%s, %s)", v.Op.String()[:3], g.bare(v.Args[0]), g.bare(v.Args[1]))
	case ir.OpMinS, ir.OpMaxS:
		return g.cast(v.Type, fmt.Sprintf("%s(%s, %s)", v.Op.String()[:3], arg(0), arg(1)))
	case ir.OpNot:
		return "!" + arg(0)
	case ir.OpFNeg:
		return g.narrowed(v.Type, "-"+arg(0))
	case ir.OpSelect:
		return g.narrowed(v.Type, fmt.Sprintf("%s ? %s : %s", arg(0), arg(1), arg(2)))
	case ir.OpMulAdd:
		if !g.opts.Strict {
			return fmt.Sprintf("%s(%s)", g.mulAdd(v.Type), strings.Join(lo.Map(v.Args, func(a *ir.Value, _ int) string { return g.bare(a) }), ", "))
		}
		return g.narrowed(v.Type, fmt.Sprintf("%s + %s", g.narrowed(v.Type, arg(0)+" * "+arg(1)), arg(2)))
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpFConv, ir.OpSToF, ir.OpUToF, ir.OpFToU:
		return g.cast(v.Type, arg(0))
	case ir.OpFToS:
		return g.cast(v.Type, "("+v.Type.C()+")"+arg(0))
	case ir.OpPack:
		return g.pack(v)
	case ir.OpPart:
		return g.part(v)
	case ir.OpLoad:
		place, t := g.place(v)
		return g.reinterpret(v.Type, t, place)
	case ir.OpBarrier:
		return "barrier(" + fences(v) + ")"
	case ir.OpFence:
		return "mem_fence(" + fences(v) + ")"
	case ir.OpCall, ir.OpAtomic, ir.OpCollective, ir.OpPrint:
		return g.call(v)
	}
	if v.Op == ir.OpGlobalID && quirk.LosesStrides.Of(g.opts.Target) && v.Int < 3 && g.opts.Local[v.Int] > 1 && g.kernel.Any(traits.IsBarrier) {
		return fmt.Sprintf("(ulong)(get_global_offset(%d) + get_group_id(%[1]d) * %d + get_local_id(%[1]d))", v.Int, g.opts.Local[v.Int])
	}
	return fmt.Sprintf("(ulong)get_%s(%d)", v.Op, v.Int)
}

func fences(v *ir.Value) string {
	return []string{"0", "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"}[v.Int&3]
}

func (g *generator) binary(v *ir.Value, x, y string) string {
	operator, t := operators[v.Op], v.Type
	narrow := t == ir.I8 || t == ir.I16 // C widens these to int
	switch right := v.Args[1]; {
	case v.Args[0].Type == ir.Bool:
		operator += operator
	case v.Op == ir.OpAdd && right.Op == ir.OpConst && right.Int < 0 && right.Int > -1<<20:
		operator, y = "-", fmt.Sprint(-right.Int)
	case narrow && v.Op.IsShift():
		y = fmt.Sprintf("(%s & %d)", y, t.Bits()-1)
	case narrow && v.Op == ir.OpMul:
		x = "(uint)" + x
	}
	text := x + " " + operator + " " + y
	if t.IsInt() && v.Op.Signed() {
		return g.cast(t, "("+text+")")
	}
	return g.narrowed(t, text)
}

// quotient returns a / b in fusec's own way. The driver folds the seed of a constant, and what follows from it.
func (g *generator) quotient(a, b *ir.Value) string {
	g.preamble[numerics.Quotients] = true
	seed := "fusec_seed(" + g.bare(b) + ")"
	if b.Op == ir.OpConst {
		seed = "1 / " + g.operand(b)
	}
	return fmt.Sprintf("fusec_quotient(%s, %s, %s)", g.bare(a), g.bare(b), seed)
}

// narrowed gives back its type to the result of an operator, if C widens operands of that type.
func (g *generator) narrowed(t ir.Type, text string) string {
	if t == ir.I8 || t == ir.I16 || t == ir.F16 {
		return g.cast(t, "("+text+")")
	}
	return text
}

func (g *generator) constant(v *ir.Value) string {
	bits := ssa.Unsigned(v.Type, v.Int)
	x, suffix := math.Float64frombits(bits), ""
	switch v.Type {
	case ir.Bool:
		return strconv.FormatBool(v.Int == 1)
	case ir.I8, ir.I16:
		return g.cast(v.Type, fmt.Sprint(bits))
	case ir.I32:
		return fmt.Sprint(bits, "u")
	case ir.I64:
		return fmt.Sprint(bits, "ul")
	case ir.F32:
		x, suffix = float64(math.Float32frombits(uint32(bits))), "f"
	}
	name := g.typeName(v.Type)
	if v.Type == ir.F16 || math.IsNaN(x) || math.IsInf(x, 0) || x != 0 && math.Abs(x) < 0x1p-126 {
		return fmt.Sprintf("as_%s(%s)", name, g.cast(ir.Int(v.Type.Size()), fmt.Sprintf("%#xul", bits)))
	}
	text := strconv.FormatFloat(x, 'g', -1, v.Type.Bits())
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text + suffix
}

// bits returns the bits of a scalar as an unsigned integer.
func (g *generator) bits(v *ir.Value) string {
	return g.reinterpret(ir.Int(v.Type.Size()), v.Type, g.operand(v))
}

func (g *generator) pack(v *ir.Value) string {
	if v.Type.Lanes() > 1 {
		return g.cast(v.Type, "("+strings.Join(lo.Map(v.Args, func(a *ir.Value, _ int) string { return g.bare(a) }), ", ")+")")
	}
	whole, shift := ir.Int(v.Type.Size()), 0
	pieces := lo.Map(v.Args, func(a *ir.Value, _ int) string {
		shift += a.Type.Bits()
		return fmt.Sprintf("%s << %d", g.cast(whole, g.bits(a)), shift-a.Type.Bits())
	})
	return g.reinterpret(v.Type, whole, g.cast(whole, "("+strings.Join(pieces, " | ")+")"))
}

func (g *generator) part(v *ir.Value) string {
	x, piece := v.Args[0], ir.Int(v.Type.Size())
	switch {
	case x.Type.Lanes() > 1:
		return fmt.Sprintf("%s.s%x", g.operand(x), v.Int/v.Type.Size())
	case x.Type.Size() == v.Type.Size():
		return g.reinterpret(v.Type, x.Type, g.bare(x))
	}
	return g.reinterpret(v.Type, piece, g.cast(piece, fmt.Sprintf("(%s >> %d)", g.bits(x), 8*v.Int)))
}

// mulAdd returns the function for an a*b + c that may be contracted. Where the device does not promise a fused
// multiply-add, fma may be very slow, and yet the driver may contract; so it gets the choice that the source gave it.
func (g *generator) mulAdd(t ir.Type) string {
	if slices.Contains(g.opts.Target.FMA, t) && !quirk.ScalarCalls.Of(g.opts.Target) {
		return "fma"
	}
	name := g.typeName(t)
	g.preamble[fmt.Sprintf("%s muladd_%[1]s(%[1]s a, %[1]s b, %[1]s c) {\n#pragma OPENCL FP_CONTRACT ON\n  return a * b + c;\n}", name)] = true
	return "muladd_" + name
}
