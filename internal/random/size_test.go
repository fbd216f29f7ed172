package random

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/sizes"
)

// A graph's numbers are expressions of three sizes: the rows, the work-groups in a row, and what its count falls short of all the
// cells. In most graphs they are constants. Buffers have room for the first values, and later ones are no larger.

// A size is one of those.
type size struct {
	fusec.Size
	name  string
	first int
}

func (g *graph) drawSizes() {
	g.first = expr.Names{"rows": number.Int(int64(g.n / g.w)), "across": number.Int(int64(g.w / g.g)), "short": number.Int(0)}
	if !g.chance(*resized, "sizes change") {
		return
	}
	for _, name := range among(g, "sizes", []string{"rows"}, []string{"short"}, []string{"rows", "short"}, []string{"across"}, []string{"rows", "across"}) {
		first := g.value(name)
		g.sizes = append(g.sizes, size{fusec.NewSize(name, first), name, first})
	}
	for range 3 {
		g.resizes = append(g.resizes, lo.Map(g.sizes, func(s size, _ int) fusec.Change {
			value := among(g, "size", s.first, max(s.first-1, 1), max(s.first/2, 1), 1, max(2*s.first/3, 1))
			if s.name == "short" {
				value = among(g, "size", 1, 3, 0, g.w, g.n/2)
			}
			g.t.Logf("in update %d, %s is %d", len(g.resizes)+1, s.name, value)
			return s.To(value)
		}))
	}
}

func (g *graph) width() string { return fmt.Sprintf("(%d * across)", g.g) }

func (g *graph) cells() string { return "(rows * " + g.width() + ")" }

func (g *graph) value(expression string) int {
	return int(lo.Must(expr.Eval(expression, g.first)).Int.Int64())
}

// sized returns an expression as a function of the sizes that change.
func (g *graph) sized(expression string) fusec.Size {
	formulas, names := expr.Formulas{}, lo.Map(g.sizes, func(s size, _ int) string { return s.name })
	for i, name := range names {
		formulas[name] = sizes.Var(i)
	}
	_, formula := lo.Must2(expr.Follow(expression, g.first, formulas))
	if formula == nil {
		return fusec.SizeOf(fmt.Sprint(g.value(expression)))
	}
	g.used = lo.Union(g.used, lo.Filter(names, func(name string, _ int) bool { return strings.Contains(formula.Format(names), name) }))
	return fusec.SizeOf(formula.Format(names), lo.Map(g.sizes, func(s size, _ int) fusec.Size { return s.Size })...)
}

// number returns the argument for an expression.
func (g *graph) number(expression string) any {
	if g.sizes == nil {
		return g.value(expression)
	}
	return g.sized(expression)
}

// An extent is a range whose global size is expressions.
type extent struct {
	global        []string
	local, offset []int
}

func items(global ...any) extent {
	return extent{global: lo.Map(global, func(size any, _ int) string { return fmt.Sprint(size) })}
}

func (e extent) in(local ...int) extent {
	e.local = local
	return e
}

func roundUp(expression string, multiple int) string {
	return fmt.Sprintf("(%s + %d) / %d * %[3]d", expression, multiple-1, multiple)
}

func (g *graph) launchOver(k *fusec.Kernel, e extent, args ...any) fusec.Command {
	if g.sizes == nil {
		return fusec.Launch(k, fusec.Range{Global: lo.Map(e.global, func(size string, _ int) int { return g.value(size) }), Local: e.local, Offset: e.offset}, args...)
	}
	global := lo.Map(e.global, func(size string, _ int) fusec.Size { return g.sized(size) })
	return fusec.LaunchSized(k, fusec.SizedRange{Global: global, Local: e.local, Offset: e.offset}, args...)
}

// changesBefore returns the update that comes before a run, counted from 1. It leaves out the sizes that no command has.
func (g *graph) changesBefore(run int) (changes []fusec.Change) {
	if run == 2 {
		changes = slices.Clone(g.changes)
	}
	for i, s := range g.sizes {
		if run > 1 && slices.Contains(g.used, s.name) {
			changes = append(changes, g.resizes[run-2][i])
		}
	}
	return changes
}
