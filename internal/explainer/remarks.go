package explainer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/excerpt"
	"github.com/fusec/fusec/ir"
)

// remarks lists the plan's, with the most bytes at stake first.
func (r *explainer) remarks() {
	r.report.Remarks = lo.Map(r.Report.Remarks, func(m ir.Remark, i int) explain.Remark {
		m.Commands = r.placesOf(lo.NthOrEmpty(r.Commands, i))
		return explain.Remark{Remark: m, Lines: r.linesOf(m), Hint: m.Hint}
	})
	slices.SortStableFunc(r.report.Remarks, func(a, b explain.Remark) int { return cmp.Compare(b.Bytes, a.Bytes) })
}

var fileAndLine = regexp.MustCompile(`^(.+):(\d+)\b`)

func (r *explainer) linesOf(m ir.Remark) (lines []explain.Line) {
	for _, site := range m.Accesses {
		if site.Line > 0 {
			lines = append(lines, r.textAt(site.Pos(), site.Label, m.Commands).Line(site.Pos()))
		}
	}
	if len(lines) > 0 || len(m.Commands) == 0 {
		return lines
	}
	for _, place := range []int{m.Commands[0], m.Commands[len(m.Commands)-1]} {
		if at := fileAndLine.FindStringSubmatch(r.report.Recorded[place].Place); at != nil {
			line, _ := strconv.Atoi(at[2])
			lines = append(lines, r.disk.Line(ir.Pos{File: at[1], Line: line}))
		}
	}
	return lo.Uniq(lines)
}

// textAt returns the program in which a position is, since programs may have the same name. It is that of a kernel in
// the groups of some commands; if several have the position, of the one whose label ends the text before it.
func (r *explainer) textAt(at ir.Pos, before string, commands []int) *excerpt.Text {
	for _, group := range lo.Uniq(lo.Map(commands, func(c, _ int) int { return r.report.Recorded[c].Group })) {
		if group >= 0 {
			commands = slices.Concat(commands, r.report.Groups[group].Commands)
		}
	}
	nodes := lo.Map(commands, func(c, _ int) *ir.Node { return r.Recorded.Nodes[c] })
	named := lo.Filter(nodes, func(n *ir.Node, _ int) bool { return strings.HasSuffix(before, n.Label) })
	for _, n := range append(named, nodes...) {
		if n.Kernel != nil && n.Kernel.Any(func(v *ir.Value) bool { return v.Pos == at }) {
			return r.textOf(n.Kernel)
		}
	}
	return &r.disk
}
