package remark_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

var update = flag.Bool("update", false, "write the tables of docs/remarks.md, in place of comparing them")

func TestTheManualHasTheCatalogue(t *testing.T) {
	const path, start, end = "../../docs/remarks.md", "<!-- go test ./internal/remark -update writes from here -->\n", "<!-- to here -->\n"
	var tables strings.Builder
	causes := remark.Causes()
	for _, section := range []struct {
		title   string
		classes []remark.Class
	}{
		{"Commands that stay apart", []remark.Class{remark.Apart, remark.Asked}},
		{"Kernels that run from their own source", []remark.Class{remark.Unfused}},
		{"Internal buffers that keep their memory", []remark.Class{remark.Kept}},
		{"Tuning", []remark.Class{remark.Tuning}},
		{"Warnings", []remark.Class{remark.Warning}},
	} {
		fmt.Fprintf(&tables, "\n## %s\n\n| Code | Meaning |\n|---|---|\n", section.title)
		own := lo.Filter(causes, func(c *remark.Cause, _ int) bool { return slices.Contains(section.classes, c.Class) })
		slices.SortStableFunc(own, func(a, b *remark.Cause) int { return cmp.Compare(a.Code, b.Code) })
		for _, c := range own {
			fmt.Fprintf(&tables, "| `%s` | %s |\n", c.Code, c.Means)
		}
	}
	page := string(read(t, path))
	before, _, _ := strings.Cut(page, start)
	_, after, _ := strings.Cut(page, end)
	if want := before + start + tables.String() + "\n" + end + after; *update {
		check(t, os.WriteFile(path, []byte(want), 0o600))
	} else if page != want {
		t.Errorf("%s is out of date; run go test ./internal/remark -run Manual -update", path)
	}
}

// A remark has only its code to tell its class by.
func TestCausesThatShareACodeAreOfOneSort(t *testing.T) {
	for _, c := range remark.Causes() {
		class := remark.ClassOf(ir.Remark{Code: c.Code})
		if class != c.Class && (!class.Obstacle() || !c.Class.Obstacle()) || c.Says == "" || c.Means == "" {
			t.Errorf("%+v is incomplete, or has the code of class %d", c, class)
		}
	}
}

func TestARemarkHasWhatItsSentenceSays(t *testing.T) {
	first, second := &ir.Node{Label: "put (g.yaml:3)", Commands: []int{0, 1}}, &ir.Node{Label: "take $other", Commands: []int{4}}
	b, m := &ir.Buffer{Name: "t"}, &ir.Memory{Name: "t"}
	store := remark.At(first, &ir.Value{Op: ir.OpStore, Mem: m, Pos: ir.Pos{File: "a, b.cl", Line: 7}})
	load := remark.At(second, &ir.Value{Op: ir.OpLoad, Mem: m})
	var log remark.Log
	for trip := range 3 {
		second.Commands[0] += trip
		log.Remark(remark.CrossesGroups.With(b, store, load), first, second)
	}
	want := ir.Remark{
		Code: "crosses-groups", Commands: []int{0, 1, 4}, Buffer: "t", Accesses: []ir.Site{store, load}, Hint: remark.CrossesGroups.Hints[0].Text,
		Message: "put (g.yaml:3) and take $other are not fused: put (g.yaml:3) writes t at a, b.cl:7, and take $other reads t, " +
			"the same bytes from work-items that are far apart",
	}
	if got := log.Entries(); len(got) != 1 || !reflect.DeepEqual(got[0].Remark, want) || !slices.Equal(got[0].Cases, [][2]int{{0, 4}, {0, 5}, {0, 7}}) {
		t.Errorf("got %+v", got[0])
	}
}
