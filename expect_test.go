package fusec_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/ir"
)

// An expectation is the "# expect:" line of a graph file; docs/testing.md lists its words.
type expectation struct {
	set        map[string]string
	defaultFP  bool
	conditions []condition
	// unmet is set by a line "# unmet: why", in a case that states a goal which fusec does not reach.
	unmet bool
}

type condition struct{ what, relation, value string }

func (c condition) String() string { return c.what + c.relation + c.value }

var (
	expectLine = regexp.MustCompile(`(?m)^# expect: (.*)$`)
	expectWord = regexp.MustCompile(`^([\w-]*)(<=|>=|==|=|)(.*)$`)
)

func readExpectation(t *testing.T, path string) expectation {
	text := string(get(os.ReadFile(path))(t))
	e := expectation{set: map[string]string{}, unmet: strings.Contains(text, "\n# unmet: ")}
	for _, line := range expectLine.FindAllStringSubmatch(text, -1) {
		for word := range strings.FieldsSeq(line[1]) {
			switch c := expectWord.FindStringSubmatch(word); c[1] {
			case "default-fp":
				e.defaultFP = true
			case "set":
				for pair := range strings.SplitSeq(c[3], ",") {
					name, value, _ := strings.Cut(pair, ":")
					e.set[name] = value
				}
			default:
				e.conditions = append(e.conditions, condition{c[1], c[2], c[3]})
			}
		}
	}
	return e
}

// An outcome is what conditions are about.
type outcome struct {
	fusec.Report
	deviceBytes int64
	buffers     []*graphfile.Buffer
}

func (e expectation) check(t *testing.T, o outcome) {
	var failed []condition
	for _, c := range e.conditions {
		if !get(c.holds(o))(t) {
			failed = append(failed, c)
		}
	}
	switch {
	case e.unmet && failed == nil && !*skipRefused: // another driver may meet it by chance
		t.Error("the case now meets its expectation: remove its line # unmet")
	case !e.unmet && failed != nil:
		t.Errorf("want %v; got %d bytes on the device, and %+v", failed, o.deviceBytes, o.Report)
	}
	for _, r := range o.Remarks {
		alarming := r.Warning || r.Code == "rejected" || r.Code == "unreadable"
		if alarming && !slices.Contains(e.conditions, condition{"remark", "=", r.Code}) {
			t.Error(r.Message)
		}
	}
}

var errVacuous = errors.New("no plan could fail it")

// holds gives an error for a condition that means nothing, or that would hold whatever the passes did.
func (c condition) holds(o outcome) (bool, error) {
	switch c.what + c.relation {
	case "remark=":
		return slices.ContainsFunc(o.Remarks, func(r ir.Remark) bool { return r.Code == c.value }), nil
	case "internalized=", "kept=":
		all := true
		for name := range strings.SplitSeq(c.value, ",") {
			internalized := slices.ContainsFunc(o.Internalized, func(b *ir.Buffer) bool { return b.Name == name })
			if c.what == "kept" && !slices.ContainsFunc(o.buffers, func(b *graphfile.Buffer) bool { return b.Name == name && b.Internal }) {
				return false, fmt.Errorf("%v: %w, since no internal buffer is named %q", c, errVacuous, name)
			}
			all = all && internalized == (c.what == "internalized")
		}
		return all, nil
	}
	counts := map[string]int64{"launches": int64(o.Launches), "barriers_removed": int64(o.BarriersRemoved), "device_bytes": o.deviceBytes}
	got, known := counts[c.what]
	want, err := strconv.ParseInt(c.value, 10, 64)
	met, compares := map[string]bool{"<=": got <= want, ">=": got >= want, "==": got == want}[c.relation]
	switch {
	case !known || !compares || err != nil:
		return false, fmt.Errorf("%v is no condition", c)
	case c.relation == ">=" && want <= 0, c.what == "launches" && c.relation == "<=" && want >= int64(o.Commands) && o.Commands > 1:
		return false, fmt.Errorf("%v: %w, with %d commands", c, errVacuous, o.Commands)
	}
	return met, nil
}

func TestEveryCaseExpectsSomething(t *testing.T) {
	for _, path := range cases(t, "*") {
		if readExpectation(t, path).conditions == nil {
			t.Errorf("%s has no condition on a line # expect", path)
		}
	}
}

func TestConditionsCanFail(t *testing.T) {
	o := outcome{
		Report:  fusec.Report{Commands: 3, Launches: 2, Internalized: []*ir.Buffer{{Name: "gone"}}},
		buffers: []*graphfile.Buffer{{Name: "gone", Internal: true}, {Name: "stays", Internal: true}, {Name: "out"}},
	}
	for want, words := range map[string]string{
		"true":  "kept=stays internalized=gone launches<=2 launches==2 device_bytes<=0",
		"false": "kept=gone kept=stays,gone internalized=gone,stays launches<=1 launches>=3 remark=cycle barriers_removed>=1",
		"error": "kept=typo kept=out kept= launches<=3 launches>=0 launches=2 lanches<=2 launches<=two",
	} {
		for word := range strings.FieldsSeq(words) {
			c := expectWord.FindStringSubmatch(word)
			met, err := condition{c[1], c[2], c[3]}.holds(o)
			got := strconv.FormatBool(met)
			if err != nil {
				got = "error"
			}
			if got != want {
				t.Errorf("%s gives %s, want %s", word, got, want)
			}
		}
	}
}
