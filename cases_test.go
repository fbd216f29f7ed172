package fusec_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/compare"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// Each graph file under testdata/cases must give the same bits fused and unfused, and meet the conditions
// on its "# expect:" line: bounds on launches and barriers_removed, buffers internalized or kept, and the
// code of a remark. With default-fp it runs without Strict, and set=name:value replaces a parameter.

var (
	expectLine = regexp.MustCompile(`(?m)^# expect: (.*)$`)
	condition  = regexp.MustCompile(`^([\w-]+)(<=|>=|==|=|)(.*)$`)
)

var skipRefused = flag.Bool("skip-refused", false, "skip a case whose own source the driver does not build, as for want of double")

func cases(t *testing.T, folders ...string) (paths []string) {
	for _, folder := range folders {
		found, _ := filepath.Glob(filepath.Join("testdata", "cases", folder, "*.yaml"))
		if paths = append(paths, found...); found == nil {
			t.Fatal("no cases in ", folder)
		}
	}
	return paths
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
	for _, clang := range clangs() {
		t.Run(filepath.Base(clang), func(t *testing.T) {
			t.Setenv("FUSEC_CLANG", clang)
			for _, path := range cases(t, "*") {
				t.Run(filepath.Base(path), func(t *testing.T) { runCase(t, path, nil) })
			}
		})
	}
}

func TestWorkloads(t *testing.T) {
	small := map[string]string{"n": "100003", "w": "203", "h": "117", "rows": "67", "cols": "1000", "groups": "8", "d": "11"}
	paths, _ := filepath.Glob("bench/workloads/*.yaml")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, _ := os.ReadFile(path)
			set := map[string]string{}
			for name, value := range small {
				if regexp.MustCompile(`params: .*\b` + name + `: \d+[,}]`).Match(text) {
					set[name] = value
				}
			}
			if r := runCase(t, path, set); r.Launches > r.Commands || r.Launches == 0 {
				t.Errorf("%d commands became %d launches", r.Commands, r.Launches)
			}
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
	for _, path := range cases(t, "recompute", "fold") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			d := devicetest.Open(t)
			target := d.Info().Target
			target.GPU, target.ComputeUnits = true, 0
			file := get(graphfile.Load(t.Context(), d, path, graphfile.Options{}))(t)
			fused := get(file.Graph.Finalize(t.Context(), fusec.Strict(), fusec.Fuse(fusec.Never), fusec.BeforePasses(func(g *ir.Graph) error {
				return second(passes.Run(t.Context(), g, passes.Options{Target: target, Mode: passes.Always}))
			})))(t)
			sameBits(t, d, file, fused, fusec.Strict())
		})
	}
}

func TestTiledCasesHaveNoRace(t *testing.T) { devicetest.UnderOclgrind(t, "TestTiledForAGPU") }

func sameBits(t *testing.T, d *fusec.Device, file *graphfile.File, fused *fusec.Executable, opts ...fusec.Option) {
	unfused := get(file.Graph.Finalize(t.Context(), append(opts, fusec.Fuse(fusec.Never))...))(t)
	if result := get(compare.Runs(t.Context(), file, get(d.NewQueue())(t), fused, unfused))(t); result.First != nil {
		t.Errorf("%v\n%s", result.First, fused.Source())
	}
}

func TestGroupCasesHaveNoRace(t *testing.T) { devicetest.UnderOclgrind(t, "TestGroupCases") }

func runCase(t *testing.T, path string, set map[string]string) fusec.Report {
	text := get(os.ReadFile(path))(t)
	var conditions [][]string
	opts := []fusec.Option{fusec.Strict()}
	if m := expectLine.FindSubmatch(text); m != nil {
		for word := range strings.FieldsSeq(string(m[1])) {
			switch c := condition.FindStringSubmatch(word); c[1] {
			case "default-fp":
				opts = nil
			case "set":
				set = map[string]string{}
				for pair := range strings.SplitSeq(c[3], ",") {
					name, value, _ := strings.Cut(pair, ":")
					set[name] = value
				}
			default:
				conditions = append(conditions, c[1:])
			}
		}
	}
	d := devicetest.Open(t)
	file, err := graphfile.Load(t.Context(), d, path, graphfile.Options{Set: set})
	if _, refused := errors.AsType[*fusec.BuildError](err); refused && *skipRefused {
		t.Skip("the driver refuses the case's own source: ", err)
	} else if err != nil {
		t.Fatal(err)
	}
	fused := get(file.Graph.Finalize(t.Context(), append(opts, fusec.Fuse(fusec.Always))...))(t)
	sameBits(t, d, file, fused, opts...)
	report := fused.Report()
	for _, c := range conditions {
		if !holds(report, c[0], c[1], c[2]) {
			t.Errorf("want %s; got %+v", strings.Join(c, ""), report)
		}
	}
	for _, r := range report.Remarks {
		if (r.Warning || r.Code == "rejected" || r.Code == "unreadable") && !strings.Contains(string(text), "remark="+r.Code) {
			t.Error(r.Message)
		}
	}
	for _, g := range []*ir.Graph{file.Graph.IR(), fused.IR()} {
		if again := get(ir.Parse(g.String()))(t); again.String() != g.String() {
			t.Error("the IR changes when it is printed and parsed")
		}
	}
	return report
}

func holds(r fusec.Report, what, relation, value string) bool {
	internalized := func(name string) bool {
		return slices.ContainsFunc(r.Internalized, func(b *ir.Buffer) bool { return b.Name == name })
	}
	switch what {
	case "internalized":
		return !slices.ContainsFunc(strings.Split(value, ","), func(name string) bool { return !internalized(name) })
	case "kept":
		return !internalized(value)
	case "remark":
		return slices.ContainsFunc(r.Remarks, func(r ir.Remark) bool { return r.Code == value })
	}
	got, known := map[string]int{"launches": r.Launches, "barriers_removed": r.BarriersRemoved}[what]
	want, err := strconv.Atoi(value)
	return known && err == nil && map[string]bool{"<=": got <= want, ">=": got >= want, "==": got == want}[relation]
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
