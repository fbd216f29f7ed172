package golden

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/ir"
)

// A plan is summarized so that a reviewer can read what changed: a line for each launch, with a hash for its code.
//
//	9 commands, 8 launches, 0 barriers removed
//	  fill + clear: global [1024] local [256], code 5d41402a
//	  7 times:
//	    sweep: global [64 64] local [32 8], own source
//	internalized: t
//	remarks: crosses-groups×7
//	arguments 0cc175b9, strict 92eb5ffe
//
// The last line has a hash of the buffers and of all launches' arguments, and one of the whole plan under Strict.
func summarize(t *testing.T, x, strict *fusec.Executable) string {
	b, lines, arguments := launches(t, x)
	_, strictLines, strictArguments := launches(t, strict)
	var out strings.Builder
	fmt.Fprintf(&out, "%d commands, %d launches, %d barriers removed\n", b.Report.Commands, len(lines), b.Report.BarriersRemoved)
	writeRuns(&out, lines, "  ")
	if len(b.Report.Internalized) > 0 {
		fmt.Fprintln(&out, "internalized:", strings.Join(b.Report.Internalized, " "))
	}
	if counts := lo.CountValuesBy(b.Report.Remarks, func(r ir.Remark) string { return r.Code }); len(counts) > 0 {
		out.WriteString("remarks:")
		for _, code := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&out, " %s×%d", code, counts[code])
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "arguments %s, strict %s\n", arguments, hash(strictLines, strictArguments))
	return out.String()
}

var place = regexp.MustCompile(` \([^()]*:\d+\)`)

// launches returns a line for each launch, and a hash of what they are given.
func launches(t *testing.T, x *fusec.Executable) (b *bundle.Bundle, lines []string, arguments string) {
	data, err := x.Bundle()
	check(t, err)
	b, err = bundle.Decode(data)
	check(t, err)
	given := lo.Map(b.Buffers, func(m bundle.Buffer, _ int) string { return fmt.Sprint(m.Name, m.Bytes) })
	for _, l := range b.Launches {
		given = append(given, fmt.Sprint(l.Args))
		lines = append(lines, place.ReplaceAllString(l.Label, "")+": "+describe(l, b, x.Source()))
	}
	return b, lines, hash(given)
}

func describe(l bundle.Launch, b *bundle.Bundle, generated string) string {
	if l.Kernel == "" {
		return fmt.Sprint(l.Size, " bytes, by the driver")
	}
	text := fmt.Sprint("global ", l.Global)
	if l.Local != nil {
		text += fmt.Sprint(" local ", l.Local)
	}
	if l.Offset != nil {
		text += fmt.Sprint(" offset ", l.Offset)
	}
	if p := b.Programs[l.Program]; p.Link == nil && strings.Contains(generated, p.Source) {
		return text + ", code " + hash(p.Source, p.Options)
	}
	return text + ", own source"
}

func hash(values ...any) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, values...)))
}

// writeRuns writes lines, and those that repeat only once. At each line it takes the period that saves the most.
func writeRuns(out *strings.Builder, lines []string, indent string) {
	for len(lines) > 0 {
		period, times := 1, 1
		for p := 1; 2*p <= len(lines); p++ {
			n := 1
			for (n+1)*p <= len(lines) && slices.Equal(lines[:p], lines[n*p:(n+1)*p]) {
				n++
			}
			if (n-1)*p > (times-1)*period {
				period, times = p, n
			}
		}
		if times == 1 {
			fmt.Fprintf(out, "%s%s\n", indent, lines[0])
		} else {
			fmt.Fprintf(out, "%s%d times:\n", indent, times)
			writeRuns(out, lines[:period], indent+"  ")
		}
		lines = lines[period*times:]
	}
}
