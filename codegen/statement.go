package codegen

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

func (g *generator) line(format string, args ...any) {
	g.body.WriteString(strings.Repeat("  ", min(g.depth, 24)+1))
	fmt.Fprintf(&g.body, format+"\n", args...)
}

func (g *generator) variable(v *ir.Value) string { return fmt.Sprint("v", g.schedule.position[v]) }

func (g *generator) declare(v *ir.Value, first string) {
	g.line("%s %s = %s;", g.typeName(v.Type), g.variable(v), first)
}

func (g *generator) test(l ssa.Literal) string {
	if l.Negated {
		return "!" + g.operand(l.Value)
	}
	return g.bare(l.Value)
}

func negation(l ssa.Literal) ssa.Literal { return ssa.Literal{Value: l.Value, Negated: !l.Negated} }

// continues reports whether a statement is, or ends with, the start of the next iteration.
func (st statement) continues() bool {
	if st.value == nil && st.body != nil {
		return st.body.statements[len(st.body.statements)-1].continues()
	}
	return st.again != nil
}

func (g *generator) block(b *block) {
	for _, v := range b.early {
		g.declare(v, "0")
	}
	for i := 0; i < len(b.statements); i++ {
		switch st := b.statements[i]; {
		case st.again != nil:
			g.advance(st.again)
			if quirk.RunsOn.Of(g.opts.Target) {
				g.line("again = true;")
			}
		case st.value != nil:
			g.statement(st)
		case st.continues():
			g.line("if (%s) %s;", g.test(negation(st.body.condition)), lo.Ternary(quirk.RunsOn.Of(g.opts.Target), "continue", "break"))
			g.block(st.body)
		default:
			g.line("if (%s) {", g.test(st.body.condition))
			g.nested(st.body)
			if rest := b.statements[i+1:]; len(rest) > 0 && rest[0].value == nil && !rest[0].continues() &&
				rest[0].body.condition == negation(st.body.condition) {
				g.line("} else {")
				g.nested(rest[0].body)
				i++
			}
			g.line("}")
		}
	}
}

func (g *generator) nested(b *block) {
	g.depth++
	g.block(b)
	g.depth--
}

func phis(loop *ir.Value) []*ir.Value {
	return slices.DeleteFunc(slices.Clone(loop.Body), func(v *ir.Value) bool { return v.Op != ir.OpPhi })
}

func (g *generator) loop(loop *ir.Value, body *block) {
	for _, phi := range phis(loop) {
		g.declare(phi, g.start(phi))
	}
	for _, result := range g.schedule.results[loop] {
		if !g.schedule.early[result] {
			g.declare(result, "0")
		}
	}
	inOrder := quirk.ReordersSums.Of(g.opts.Target) && accumulates(loop)
	if inOrder {
		g.line("#pragma clang loop vectorize(disable)")
	}
	switch {
	case loop.Int < 0:
		g.line("#pragma unroll")
	case inOrder: // a loop that is partly unrolled is reordered all the same
		g.line("#pragma nounroll")
	case loop.Int > 0:
		g.line("#pragma unroll %d", loop.Int)
	}
	if quirk.RunsOn.Of(g.opts.Target) { // so the loop ends at its top
		g.line("for (bool again = true; again;) {")
		g.line("  again = false;")
	} else {
		g.line("for (;;) {")
	}
	g.depth++
	for _, v := range loop.Body {
		if v.Op == ir.OpPhi || g.schedule.inlined[v] {
			g.publish(v)
		}
	}
	g.block(body)
	g.depth--
	g.line("}")
	for _, result := range g.schedule.results[loop] {
		g.publish(result)
	}
}

// publish copies v to the variables in which it is read after its loop.
func (g *generator) publish(v *ir.Value) {
	for _, result := range g.schedule.results[v] {
		g.line("%s = %s;", g.variable(result), g.bare(v))
	}
}

// advance gives all the phis their next values at once.
func (g *generator) advance(loop *ir.Value) {
	all := phis(loop)
	if len(all) == 1 {
		g.line("%s = %s;", g.variable(all[0]), g.bare(all[0].Args[1]))
		return
	}
	for _, phi := range all {
		g.line("%s next_%s = %s;", g.typeName(phi.Type), g.variable(phi), g.bare(phi.Args[1]))
	}
	for _, phi := range all {
		g.line("%s = next_%[1]s;", g.variable(phi))
	}
}

func (g *generator) statement(st statement) {
	v := st.value
	switch {
	case v.Op == ir.OpLoop:
		g.loop(v, st.body)
		return
	case v.Op == ir.OpStore:
		place, t := g.place(v)
		g.line("%s = %s;%s", place, g.reinterpret(t, v.Args[1].Type, g.bare(v.Args[1])), origin(v))
	case g.schedule.uses[v] == 0 && !v.Volatile:
		g.line("%s;", g.expression(v))
	case g.schedule.early[v]:
		g.line("%s = %s;", g.variable(v), g.expression(v))
	default:
		g.declare(v, g.expression(v))
	}
	g.publish(v)
}

// origin returns a comment that gives the source line of v.
func origin(v *ir.Value) string {
	if v.Pos.Line == 0 {
		return ""
	}
	printable := func(r rune) rune {
		if r < ' ' || r > '~' {
			return '_'
		}
		return r
	}
	return fmt.Sprintf(" // %s:%d", strings.Map(printable, filepath.Base(v.Pos.File)), v.Pos.Line)
}
