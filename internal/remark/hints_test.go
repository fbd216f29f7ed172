package remark_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/compare"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// A sample is a graph file under testdata/hints that gets a remark. Its first lines say how to follow each hint:
//
//	x-remark: fence
//	x-follow:
//	  - {hint: "Make the fence", change: ["- fence", "- barrier"]}
//
// If a sample fuses one day and loses its remark, make it harder.
type sample struct {
	Code string `yaml:"x-remark"`
	// Run has the words that [outcomeOf] takes, and Device what differs from the H100 for which the graph is planned.
	Run    string         `yaml:"x-run"`
	Device map[string]any `yaml:"x-device"`
	Follow []struct {
		// Hint is the start of one, and Change has pairs of old and new text, for the graph or for Run.
		Hint   string
		Change []string
	} `yaml:"x-follow"`

	name, graph string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return text
}

func samples(t *testing.T) []sample {
	paths, _ := filepath.Glob("testdata/hints/*.yaml")
	return lo.Map(paths, func(path string, _ int) sample {
		text, s := read(t, path), sample{name: strings.TrimSuffix(filepath.Base(path), ".yaml")}
		check(t, yaml.Unmarshal(text, &s))
		s.graph = string(text[strings.Index(string(text), "\nversion:"):])
		return s
	})
}

// hintOf returns the one hint of a code that starts with some text.
func hintOf(t *testing.T, code, start string) string {
	var found []string
	for _, c := range remark.Causes() {
		for _, h := range c.Hints {
			if c.Code == code && strings.HasPrefix(h.Text, start) {
				found = append(found, h.Text)
			}
		}
	}
	if len(lo.Uniq(found)) != 1 {
		t.Fatalf("the hints of %s that start with %q are %q", code, start, found)
	}
	return found[0]
}

// Following a hint must remove its remark, and not by putting another in its place: there must be something to show for it.
func TestHintsWork(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			var before outcome
			if !t.Run("as it is", func(t *testing.T) { before = outcomeOf(t, s) }) {
				return
			}
			for _, f := range s.Follow {
				t.Run(f.Hint, func(t *testing.T) {
					hint, changed := hintOf(t, s.Code, f.Hint), s
					i := slices.IndexFunc(before.Remarks, func(r ir.Remark) bool { return r.Code == s.Code && strings.Contains(r.Hint, hint) })
					if i < 0 {
						t.Fatalf("the sample does not get the hint:%s", before)
					}
					edit := strings.NewReplacer(f.Change...)
					changed.graph, changed.Run = edit.Replace(s.graph), edit.Replace(s.Run)
					if after := outcomeOf(t, changed); !after.mends(before, before.Remarks[i]) {
						t.Errorf("before:%s\nafter:%s", before, after)
					}
				})
			}
		})
	}
}

type outcome struct{ fusec.Report }

func (o outcome) String() string {
	text := " " + strconv.Itoa(o.Launches) + " launches"
	for _, r := range o.Remarks[:min(len(o.Remarks), 10)] {
		text += "\n[" + r.Code + "] " + r.Message
	}
	return text
}

func (o outcome) mends(before outcome, r ir.Remark) bool {
	if r.Code == remark.TunedBefore.Code { // which it shares with the remark that takes its place
		return !slices.ContainsFunc(o.Remarks, func(m ir.Remark) bool { return m.Hint == r.Hint })
	}
	switch class := remark.ClassOf(r); {
	case slices.ContainsFunc(o.Remarks, func(m ir.Remark) bool { return m.Code == r.Code }):
		return false
	case class == remark.Kept:
		return len(o.Internalized) > len(before.Internalized)
	case class == remark.Tuning, class == remark.Warning, r.Code == remark.Rejected.Code, r.Code == remark.Budget.Code:
		return true
	}
	return o.Commands-o.Launches > before.Commands-before.Launches
}

// outcomeOf finalizes a sample. The words of Run are flags of the command, settings of the environment, and:
//
//	here                    on the real device
//	twice                   the second time, with a new cache
//	verify                  also run it, and compare
//	without-local-sizes     as if the graph were made without the library
//	with-fused-code-spoilt  as if fusec had a fault
//	last-waits, all-wait    for a host task
func outcomeOf(t *testing.T, s sample) outcome {
	words := strings.Fields(s.Run)
	has := func(word string) bool { return slices.Contains(words, word) }
	if has("twice") {
		t.Setenv("FUSEC_CACHE", t.TempDir())
	}
	options := lo.FilterMap(words, func(word string, _ int) (fusec.Option, bool) { return optionOf(t, word) })
	d, dir := deviceOf(t, s, has("here")), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "kernels.cl"), read(t, "testdata/hints/kernels.cl"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "g.yaml"), []byte(s.graph), 0o600))
	t.Chdir(dir)
	file, err := graphfile.Load(t.Context(), d, "g.yaml", graphfile.Options{})
	check(t, err)
	if nodes := file.Graph.Nodes(); has("last-waits") {
		waitForTheHost(t, file.Graph, nodes[len(nodes)-1:])
	} else if has("all-wait") {
		waitForTheHost(t, file.Graph, nodes)
	}
	var x *fusec.Executable
	for range lo.Ternary(has("twice"), 2, 1) {
		x, err = file.Graph.Finalize(t.Context(), options...)
		check(t, err)
	}
	o := outcome{x.Report()}
	o.Remarks = append(o.Remarks, file.Warnings...)
	if has("verify") {
		queue, err := d.NewQueue()
		check(t, err)
		result, err := compare.Runs(t.Context(), file, queue, x, x)
		check(t, err)
		o.Remarks = append(o.Remarks, result.Warnings...)
	}
	for _, r := range o.Remarks {
		if unfilled.MatchString(r.Message) {
			t.Errorf("a particular is missing from: %s", r.Message)
		}
	}
	return o
}

var unfilled = regexp.MustCompile(`\$[a-z\d]`)

func optionOf(t *testing.T, word string) (fusec.Option, bool) {
	switch name, value, _ := strings.Cut(word, "="); name {
	case "--fuse":
		return fusec.Fuse(lo.Ternary(value == "always", fusec.Always, fusec.Auto)), true
	case "--fuse-limit":
		return fusec.FuseLimit(lo.Must(strconv.Atoi(value))), true
	case "--scratch-limit":
		return fusec.ScratchLimit(int64(lo.Must(strconv.Atoi(value)))), true
	case "--tune":
		return fusec.Tune(), true
	case "--allow-out-of-bounds":
		return fusec.AllowOutOfBounds(), true
	case "without-local-sizes":
		return fusec.BeforePasses(eachNode(func(n *ir.Node) { n.Range.Local = [3]int64{} })), true
	case "with-fused-code-spoilt":
		return fusec.AfterPasses(eachNode(func(n *ir.Node) {
			if len(n.Commands) > 1 {
				n.Kernel.Body = append(n.Kernel.Body, &ir.Value{Op: ir.OpCollective, Name: "no_such_function()"})
			}
		})), true
	case "FUSEC_CACHE", "FUSEC_CLANG":
		t.Setenv(name, value)
	case "here", "twice", "verify", "last-waits", "all-wait":
	default:
		t.Fatalf("x-run does not take %s", word)
	}
	return nil, false
}

func eachNode(f func(*ir.Node)) fusec.Hook {
	return func(g *ir.Graph) error {
		for _, n := range g.Nodes {
			f(n)
		}
		return nil
	}
}

func waitForTheHost(t *testing.T, g *fusec.Graph, nodes []*fusec.Node) {
	task, err := g.Add(fusec.HostTask(func(context.Context) error { return nil }).Uses())
	check(t, err)
	for _, n := range nodes {
		check(t, g.Edge(task, n))
	}
}

func deviceOf(t *testing.T, s sample, here bool) *fusec.Device {
	if here {
		return devicetest.Open(t)
	}
	var described struct{ Devices []fusec.DeviceInfo }
	check(t, json.Unmarshal(read(t, "../../testdata/devices/h100.json"), &described))
	check(t, json.Unmarshal(lo.Must(json.Marshal(s.Device)), &described.Devices[0]))
	d, err := fusec.OpenDescribed(described.Devices, "")
	check(t, err)
	t.Cleanup(func() { check(t, d.Close()) })
	return d
}
