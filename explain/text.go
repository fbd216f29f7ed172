package explain

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// Text is for reading, so its lists end somewhere. The other forms have everything.
const (
	shownGroups   = 40
	shownCommands = 12
	shownRemarks  = 40
	shownNames    = 16
	shownColumns  = 160
)

// String returns the report as text, in which long lists are cut short.
func (r *Report) String() string {
	t := &text{Report: r, hinted: map[string]bool{}}
	t.line("%s: %s in %s", r.Device, english.Plural(r.Commands, "command", ""), english.Plural(r.Launches, "launch", "launches"))
	t.line("  bytes moved: %s before, %s after", size(r.BytesBefore), size(r.BytesAfter))
	t.line("  internalized: %s", names(r.Internalized))
	t.line("  barriers removed: %d", r.BarriersRemoved)
	t.groups()
	if gone := lo.Filter(lo.Range(len(r.Recorded)), func(i, _ int) bool { return r.Recorded[i].Group < 0 && works(r.Recorded[i].Kind) }); len(gone) > 0 {
		t.heading("Removed, since they do nothing that is needed")
		t.commands(gone)
	}
	sections := lo.GroupBy(r.Remarks, Remark.section)
	for _, section := range []string{warnings, apart, kept, notes} {
		t.remarks(section, sections[section])
	}
	if r.IfInternal != nil {
		t.heading("Could be internal")
		t.line("  %s", r.IfInternal.advice(names(r.IfInternal.Buffers)))
	}
	return t.out.String()
}

// The sections among which the remarks are divided.
const (
	warnings = "Warnings"
	apart    = "Left apart"
	kept     = "Left in device memory"
	notes    = "Tuning"
)

func (r Remark) section() string {
	switch remark.ClassOf(r.Remark) {
	case remark.Warning:
		return warnings
	case remark.Kept:
		return kept
	case remark.Tuning:
		return notes
	}
	return apart
}

func (t *Trial) advice(buffers string) string {
	it := lo.Ternary(len(t.Buffers) == 1, "it", "them")
	return fmt.Sprintf("If nothing needs %s after a run, mark %s internal. That would internalize %[2]s, and leave %s and %s moved.",
		buffers, it, english.Plural(t.Launches, "launch", "launches"), size(t.Bytes))
}

type text struct {
	*Report
	out    strings.Builder
	hinted map[string]bool
}

func (t *text) line(format string, args ...any) {
	t.out.WriteString(strings.TrimRight(printable(fmt.Sprintf(format, args...)), " ") + "\n")
}

func (t *text) heading(format string, args ...any) {
	t.line("")
	t.line(format, args...)
}

func (t *text) more(before string, n int, what string) {
	if n > 0 {
		t.out.WriteString(before)
		t.line("and %s", english.Plural(n, "more "+what, ""))
	}
}

// groups shows those that the trips of a loop repeat once.
func (t *text) groups() {
	alike := lo.PartitionBy(lo.Range(len(t.Groups)), func(i int) string {
		g := t.Groups[i]
		return fmt.Sprint(g.summary(), g.Traffic, lo.Map(g.Commands, func(c, _ int) [2]string { return t.label(c) }))
	})
	for _, same := range alike[:min(len(alike), shownGroups)] {
		g := t.Groups[same[0]]
		t.heading("Group %d%s: %s", same[0], lo.Ternary(len(same) > 1, fmt.Sprintf(", and %d more like it", len(same)-1), ""), g.summary())
		t.group(g)
	}
	t.more("\n", len(slices.Concat(alike[min(len(alike), shownGroups):]...)), "group")
}

func (t *text) label(command int) [2]string {
	return [2]string{t.Recorded[command].Name, t.Recorded[command].Place}
}

func (t *text) group(g Group) {
	t.commands(g.Commands)
	if works(g.Kind) && len(g.Commands) > 0 {
		t.line("  reads %s; writes %s; moves %s", names(g.Reads), names(g.Writes), size(g.Bytes))
	}
	if len(g.Internalized) > 0 {
		t.line("  internalized: %s", names(g.Internalized))
	}
}

// summary says how a group runs.
func (g Group) summary() string {
	if works(g.Kind) && len(g.Commands) == 0 {
		return "a copy to or from scratch memory"
	}
	if g.Kind != ir.KernelNode.String() {
		return g.Kind + lo.Ternary(works(g.Kind), ", by the driver", "")
	}
	extent := func(sizes []int64) string {
		return strings.Join(lo.Map(sizes, func(n int64, _ int) string { return fmt.Sprint(n) }), " × ")
	}
	s := english.Plural(len(g.Commands), "command", "") + lo.Ternary(g.Code == "", " from its own source", " in generated code")
	s += ", global " + extent(g.Global)
	if len(g.Local) > 0 {
		s += ", local " + extent(g.Local)
	}
	return s
}

// commands gives the trips of a loop one line.
func (t *text) commands(list []int) {
	alike := lo.PartitionBy(list, t.label)
	for _, same := range alike[:min(len(alike), shownCommands)] {
		c := t.Recorded[same[0]]
		t.line("  %4d  %s (%s)%s", same[0], c.Name, c.Place, lo.Ternary(len(same) > 1, fmt.Sprintf(", %d times", len(same)), ""))
	}
	t.more("        ", len(slices.Concat(alike[min(len(alike), shownCommands):]...)), "command")
}

func (t *text) remarks(section string, list []Remark) {
	for i, r := range list[:min(len(list), shownRemarks)] {
		t.line("")
		if i == 0 {
			t.line("%s", section)
		}
		t.line("  [%s] %s", r.Code, r.Message)
		if r.Bytes > 0 {
			t.line("      at stake: %s", size(r.Bytes))
		}
		places := lo.Map(r.Lines, func(l Line, _ int) string { return ir.Pos{File: l.File, Line: l.Line}.String() })
		width := lo.Max(lo.Map(places, func(p string, _ int) int { return lo.RuneLength(p) }))
		for j, l := range r.Lines {
			t.line("      %-*s | %s", width, places[j], shorten(strings.TrimSpace(l.Text), shownColumns))
		}
		if r.Hint != "" {
			t.line("      hint: %s", lo.Ternary(t.hinted[r.Hint], "as for "+r.Code+" above", r.Hint))
			t.hinted[r.Hint] = true
		}
	}
	t.more("\n  ", len(list)-shownRemarks, "remark")
}

func works(kind string) bool {
	return kind == ir.KernelNode.String() || kind == ir.CopyNode.String() || kind == ir.FillNode.String()
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func names(list []string) string {
	switch {
	case len(list) == 0:
		return "none"
	case len(list) > shownNames:
		return fmt.Sprintf("%s and %d more", strings.Join(list[:shownNames], ", "), len(list)-shownNames)
	}
	return strings.Join(list, ", ")
}

func shorten(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}

// printable keeps names and source text from steering a terminal, or starting a line.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
