package passes_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// Each file testdata/PASS/RULE.txtar shows one rule of a pass; one named not-… shows where the rule must not apply.
//
//	# A load of what the work-item has just stored takes the stored value.
//	count 2 -> 1 = load
//	-- in.ir --
//	…
//	-- out.ir --
//	…
//
// The passes that PASS needs run on in.ir, and then PASS itself, which must give out.ir. The lines before the first
// section say what matters about that result, and -update never rewrites them. docs/testing.md lists them.

var update = flag.Bool("update", false, "rewrite the IR of the file tests")

func TestFiles(t *testing.T) {
	folders, _ := filepath.Glob("testdata/*")
	for _, folder := range folders {
		if !slices.Contains(passes.Names(), filepath.Base(folder)) {
			t.Errorf("%s is named for no pass", folder)
		}
	}
	for _, name := range passes.Names() {
		t.Run(name, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join("testdata", name, "*.txtar"))
			mustNot, _ := filepath.Glob(filepath.Join("testdata", name, "not-*.txtar"))
			if len(mustNot) == 0 || len(mustNot) == len(paths) {
				t.Errorf("testdata/%s needs a file for a rule, and one named not-… for its limit", name)
			}
			for _, path := range paths {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { runFile(t, name, path) })
			}
		})
	}
}

// A file is a test, as it is read.
type file struct {
	device   string
	mode     passes.Mode
	choice   passes.Choice
	checks   []string
	sections map[string]string
}

func readFile(t *testing.T, archive *txtar.Archive) file {
	f := file{device: "h100", mode: passes.Always}
	f.sections = lo.SliceToMap(archive.Files, func(s txtar.File) (string, string) { return s.Name, string(s.Data) })
	for line := range strings.Lines(string(archive.Comment)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line == "auto":
			f.mode = passes.Auto
		case line == "no recomputing":
			f.choice.Depth = -1
		case strings.HasPrefix(line, "device "):
			f.device = strings.TrimPrefix(line, "device ")
		default:
			f.checks = append(f.checks, line)
		}
	}
	if !strings.HasPrefix(string(archive.Comment), "# ") || f.checks == nil {
		t.Fatal("the file must start with a comment that gives its rule, and have a check")
	}
	return f
}

// A state is what some passes made of a graph.
type state struct {
	passes.Report
	ir    string
	fault string // the code of a GraphError
}

func runFile(t *testing.T, pass, path string) {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	f := readFile(t, archive)
	text, err := os.ReadFile(filepath.Join("..", "testdata", "devices", f.device+".json"))
	must(t, err)
	var described struct{ Devices []fusec.DeviceInfo }
	must(t, json.Unmarshal(text, &described))
	if graph := f.sections["graph.yaml"]; *update && graph != "" {
		f.sections["in.ir"] = recorded(t, described.Devices, graph)
	}
	if f.sections["in.ir"] == "" {
		t.Fatal("there is no in.ir; -update makes it from graph.yaml")
	}
	device := described.Devices[0]
	device.Quirks = quirk.Find(device.Target, device.Platform, device.Driver)
	opts := passes.Options{Target: device.Target, Mode: f.mode, Choice: f.choice}
	before, after := runPasses(t, f, opts, pass, false), runPasses(t, f, opts, pass, true)
	if before.fault != "" {
		t.Fatal("an earlier pass found the fault ", before.fault)
	}
	if after.fault != "" && !slices.Contains(f.checks, "error "+after.fault) {
		t.Fatal("the pass found the fault ", after.fault)
	}
	for _, check := range f.checks {
		if want, got := evaluate(t, check, before, after); want != got {
			t.Errorf("%s: got %s", check, got)
		}
	}
	out := lo.Ternary(after.fault != "" || after.ir == before.ir, "", after.ir)
	if *update {
		f.sections["out.ir"] = out
		archive.Files = lo.FilterMap([]string{"graph.yaml", "in.ir", "out.ir"}, func(name string, _ int) (txtar.File, bool) {
			return txtar.File{Name: name, Data: []byte(f.sections[name])}, f.sections[name] != ""
		})
		must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
	} else if want := f.sections["out.ir"]; out != want {
		t.Errorf("if this is meant, run with -update\n%s", diff.Diff("out.ir", []byte(want), "now", []byte(out)))
	}
}

func runPasses(t *testing.T, f file, opts passes.Options, pass string, itself bool) state {
	g, err := ir.Parse(f.sections["in.ir"])
	must(t, err)
	report, err := passes.RunOnly(t.Context(), g, opts, pass, itself)
	if fault, ok := errors.AsType[*ir.GraphError](err); ok {
		return state{fault: fault.Code}
	}
	must(t, err)
	return state{Report: report, ir: g.String()}
}

var countLine = regexp.MustCompile(`^count (\d+ -> \d+) (.+)$`)

// evaluate returns what a check asks for, and what there is.
func evaluate(t *testing.T, check string, before, after state) (want, got string) {
	if m := countLine.FindStringSubmatch(check); m != nil {
		pattern, err := regexp.Compile("(?m)" + m[2])
		must(t, err)
		return m[1], fmt.Sprint(len(pattern.FindAllString(before.ir, -1)), " -> ", len(pattern.FindAllString(after.ir, -1)))
	}
	switch word, rest, _ := strings.Cut(check, " "); word {
	case "unchanged":
		return "", string(diff.Diff("before", []byte(before.ir), "after", []byte(after.ir)))
	case "remarks":
		codes := lo.Map(after.Remarks[min(len(before.Remarks), len(after.Remarks)):], func(r ir.Remark, _ int) string { return r.Code })
		return rest, lo.CoalesceOrEmpty(strings.Join(lo.Uniq(codes), " "), "none")
	case "error":
		return rest, lo.CoalesceOrEmpty(after.fault, "none")
	case "traffic":
		return rest, fmt.Sprint(after.Traffic)
	}
	t.Fatalf("%q is no check", check)
	return "", ""
}

var places = regexp.MustCompile(` file="[^"]*"| line=\d+| \([^()"]*:\d+\)`)

// recorded returns the IR of a graph file, without its places, which would change with every edit.
func recorded(t *testing.T, devices []fusec.DeviceInfo, graph string) string {
	d, err := fusec.OpenDescribed(devices, "")
	must(t, err)
	defer d.Close()
	path := filepath.Join(t.TempDir(), "graph.yaml")
	must(t, os.WriteFile(path, []byte(graph), 0o600))
	loaded, err := graphfile.Load(t.Context(), d, path, graphfile.Options{})
	must(t, err)
	return places.ReplaceAllString(loaded.Graph.IR().String(), "")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
