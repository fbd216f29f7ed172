package fusec_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/compare"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// Each graph file under testdata/cases must give the same bits fused and unfused, and meet its expectation.

var skipRefused = flag.Bool("skip-refused", false, "skip a case whose own source the driver does not build, as for want of double")

var slow = flag.Bool("slow", false, "also run the tests that take minutes")

func cases(t *testing.T, folders ...string) (paths []string) {
	for _, folder := range folders {
		paths = append(paths, graphFiles(t, filepath.Join("testdata", "cases", folder))...)
	}
	return paths
}

func graphFiles(t *testing.T, folder string) []string {
	found, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if found == nil {
		t.Fatal("no graph files in ", folder)
	}
	return found
}

// clangs returns the oldest and the newest clang that is installed, or the default if there are not two.
func clangs() []string {
	var found []string
	for version := 14; version <= 22; version++ {
		if _, err := exec.LookPath(fmt.Sprint("clang-", version)); err == nil {
			found = append(found, fmt.Sprint("clang-", version))
		}
	}
	if len(found) < 2 || os.Getenv("FUSEC_CLANG") != "" {
		return []string{os.Getenv("FUSEC_CLANG")}
	}
	return []string{found[0], found[len(found)-1]}
}

func TestCases(t *testing.T) {
	for i, clang := range clangs() {
		t.Run(filepath.Base(clang), func(t *testing.T) {
			t.Setenv("FUSEC_CLANG", clang)
			paths := cases(t, "*")
			if i > 0 && !*slow { // these are what tells one clang from another
				paths = cases(t, "source", "language", "link", "basic")
			}
			for _, path := range paths {
				folder := filepath.Base(filepath.Dir(path)) // some are slow to build
				if *slow && (i == 0 || folder != "choices") || !slices.Contains([]string{"choices", "recompute", "untile", "planes", "stream", "fold", "control"}, folder) {
					t.Run(filepath.Base(path), func(t *testing.T) { runCase(t, path, nil) })
				}
			}
		})
	}
}

func TestWorkloads(t *testing.T) {
	if !*slow {
		t.Skip("make test-slow runs it")
	}
	small := map[string]string{"n": "100003", "w": "203", "h": "117", "rows": "67", "cols": "1000", "groups": "8", "d": "11"}
	for _, path := range graphFiles(t, "bench/workloads") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text := get(os.ReadFile(path))(t)
			set := map[string]string{}
			for name, value := range small {
				if regexp.MustCompile(`params: .*\b` + name + `: \d+[,}]`).Match(text) {
					set[name] = value
				}
			}
			if r := runCase(t, path, set); r.Launches >= r.Commands || r.Launches == 0 {
				t.Errorf("%d commands became %d launches", r.Commands, r.Launches)
			}
		})
	}
}

// TestSolvers runs each solver at the size of its expectation, with the device's own code and with a GPU's.
func TestSolvers(t *testing.T) {
	if !*slow {
		t.Skip("make test-solvers runs it")
	}
	for _, path := range graphFiles(t, "bench/solvers") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			runCase(t, path, nil)
			runAsOnAGPU(t, path)
		})
	}
}

// TestGroupCases is what runs under Oclgrind: the cases with barriers and local memory that are small enough for it.
func TestGroupCases(t *testing.T) {
	for _, name := range []string{
		"groups/barriers-in-a-loop", "groups/group-exchange", "groups/return-then-barrier", "groups/two-reductions",
		"rules/group-sizes", "rules/scope-group", "language/group",
	} {
		t.Run(name, func(t *testing.T) { runCase(t, "testdata/cases/"+name+".yaml", map[string]string{"n": "1024"}) })
	}
}

// TestTiledForAGPU gives whatever device there is the code that a GPU would get, however small the launch.
func TestTiledForAGPU(t *testing.T) {
	if !*slow {
		t.Skip("make test-slow runs it, on the device and under Oclgrind")
	}
	for _, path := range cases(t, "recompute", "untile", "planes", "fold") {
		t.Run(filepath.Base(path), func(t *testing.T) { runAsOnAGPU(t, path) })
	}
}

func runAsOnAGPU(t *testing.T, path string) {
	d := devicetest.Open(t)
	file := get(graphfile.Load(t.Context(), d, path, graphfile.Options{Set: readExpectation(t, path).set}))(t)
	fused, _, err := devicetest.FinalizeWith(t.Context(), file.Graph, passes.Options{Target: devicetest.AsGPU(d), Mode: passes.Always})
	sameBits(t, d, file, get(fused, err)(t), fusec.Strict())
}

func TestTiledCasesHaveNoRace(t *testing.T) {
	if !*slow {
		t.Skip("make test-slow runs it")
	}
	devicetest.UnderOclgrind(t, "TestTiledForAGPU", "-slow")
}

func sameBits(t *testing.T, d *fusec.Device, file *graphfile.File, fused *fusec.Executable, opts ...fusec.Option) {
	for _, w := range compareRuns(t, d, file, fused, opts...) {
		t.Error(w.Message)
	}
}

// compareRuns is sameBits, but returns the warnings about the comparison.
func compareRuns(t *testing.T, d *fusec.Device, file *graphfile.File, fused *fusec.Executable, opts ...fusec.Option) []ir.Remark {
	unfused := get(file.Graph.Finalize(t.Context(), append(opts, fusec.Fuse(fusec.Never))...))(t)
	result := get(compare.Runs(t.Context(), file, get(d.NewQueue())(t), fused, unfused))(t)
	if result.First != nil {
		t.Errorf("%v\n%s", result.First, fused.Source())
	}
	return result.Warnings
}

func TestGroupCasesHaveNoRace(t *testing.T) { devicetest.UnderOclgrind(t, "TestGroupCases") }

func runCase(t *testing.T, path string, set map[string]string) fusec.Report {
	want := readExpectation(t, path)
	maps.Copy(want.set, set)
	opts := []fusec.Option{fusec.Strict()}
	if want.defaultFP {
		opts = nil
	}
	d := devicetest.Open(t)
	file := loadCase(t, d, path, want.set)
	fused := get(file.Graph.Finalize(t.Context(), append(opts, fusec.Fuse(fusec.Always))...))(t)
	report := fused.Report()
	report.Remarks = append(report.Remarks, compareRuns(t, d, file, fused, opts...)...)
	want.check(t, outcome{report, fused.DeviceBytes(), file.Buffers})
	for _, g := range []*ir.Graph{file.Graph.IR(), fused.IR()} {
		if again := get(ir.Parse(g.String()))(t); again.String() != g.String() {
			t.Error("the IR changes when it is printed and parsed")
		}
	}
	return report
}

func loadCase(t *testing.T, d *fusec.Device, path string, set map[string]string) *graphfile.File {
	file, err := graphfile.Load(t.Context(), d, path, graphfile.Options{Set: set})
	if _, refused := errors.AsType[*fusec.BuildError](err); refused && *skipRefused {
		t.Skip("the driver refuses the case's own source: ", err)
	}
	return get(file, err)(t)
}

// get returns a function that gives v, or fails the test.
func get[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}
