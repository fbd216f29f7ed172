package golden

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
)

var update = flag.Bool("update", false, "write the plans to testdata/plans, in place of comparing them")

// TestPlans has a subtest, and a file, for each device and graph: TestPlans/h100/solvers/yee has
// testdata/plans/h100/solvers/yee.txt.
func TestPlans(t *testing.T) {
	t.Chdir("../..")
	graphs := glob(t, "bench/workloads/*.yaml", "bench/solvers/*.yaml", "testdata/cases/*/*.yaml")
	wanted := map[string]bool{}
	for _, device := range glob(t, "testdata/devices/*.json") {
		for _, graph := range graphs {
			name := stem(device) + "/" + filepath.Base(filepath.Dir(graph)) + "/" + stem(graph)
			path := filepath.Join("testdata", "plans", name+".txt")
			wanted[path] = true
			t.Run(name, func(t *testing.T) { compare(t, path, plan(t, device, graph)) })
		}
	}
	for _, path := range glob(t, "testdata/plans/*/*/*.txt") {
		switch {
		case wanted[path]:
		case *update:
			check(t, os.Remove(path))
		default:
			t.Errorf("%s is the plan of no graph; -update removes it", path)
		}
	}
}

func plan(t *testing.T, device, graph string) string {
	text, err := os.ReadFile(device)
	check(t, err)
	var described struct{ Devices []fusec.DeviceInfo }
	check(t, json.Unmarshal(text, &described))
	d, err := fusec.OpenDescribed(described.Devices, "")
	check(t, err)
	defer d.Close()
	file, err := graphfile.Load(t.Context(), d, graph, graphfile.Options{})
	if err != nil {
		return "refused: " + err.Error() + "\n"
	}
	x, err := file.Graph.Finalize(t.Context())
	check(t, err)
	strict, err := file.Graph.Finalize(t.Context(), fusec.Strict())
	check(t, err)
	return summarize(t, x, strict)
}

func compare(t *testing.T, path, got string) {
	if *update {
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(got), 0o644))
		return
	}
	want, err := os.ReadFile(path)
	if err != nil || string(want) != got {
		t.Errorf("if this is meant, run go test ./internal/golden -update\n%s", diff.Diff(path, want, "now", []byte(got)))
	}
}

func glob(t *testing.T, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		if found == nil {
			t.Fatal("nothing matches ", pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
