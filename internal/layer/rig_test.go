//go:build linux

package layer_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/layer"
	"github.com/fusec/fusec/ir"
)

var slow = flag.Bool("slow", false, "run the tests with sanitizers, and those of PyOpenCL and OpenCV")

// Debian's packages are for this Python.
const python = "/usr/bin/python3"

// built holds the programs that all tests share, and a cache.
var built string

func TestMain(m *testing.M) {
	built = lo.Must(os.MkdirTemp("", "layer"))
	lo.Must0(os.Setenv("FUSEC_CACHE", filepath.Join(built, "cache")))
	status := m.Run()
	_ = os.RemoveAll(built)
	os.Exit(status)
}

var builds sync.Map

// build runs a command that makes a program, once, and returns the program's path.
func build(t testing.TB, name string, command func(path string) []string) string {
	t.Helper()
	path := filepath.Join(built, name)
	once, _ := builds.LoadOrStore(name, sync.OnceValues(func() ([]byte, error) {
		args := command(path)
		return exec.Command(args[0], args[1:]...).CombinedOutput()
	}))
	if said, err := once.(func() ([]byte, error))(); err != nil {
		t.Fatalf("building %s: %v\n%s", name, err, said)
	}
	return path
}

func fusec(t testing.TB) string {
	return build(t, "fusec", func(path string) []string { return []string{"go", "build", "-o", path, "../../cmd/fusec"} })
}

var warnings = []string{"-Wall", "-Wextra", "-Wshadow", "-Werror"}

func compiled(t testing.TB, source string, flags ...string) string {
	return build(t, filepath.Base(source)+strings.Join(flags, "")+".out", func(path string) []string {
		return slices.Concat([]string{"cc", "-O1", "-g", "-pthread"}, warnings, flags, []string{source, "-o", path, "-lOpenCL"})
	})
}

func scene(t testing.TB, words string) []string {
	return append([]string{compiled(t, "testdata/scenes.c")}, strings.Fields(words)...)
}

// A rig runs commands in a folder of its own, with some more variables.
type rig struct {
	testing.TB
	dir string
	env []string
}

func newRig(t testing.TB, env ...string) *rig { return &rig{t, t.TempDir(), env} }

func (r *rig) command(args ...string) *exec.Cmd {
	c := exec.CommandContext(r.Context(), args[0], args[1:]...)
	c.Dir, c.Env = r.dir, append(os.Environ(), r.env...)
	return c
}

func (r *rig) output(args ...string) string {
	r.Helper()
	var errors bytes.Buffer
	c := r.command(args...)
	c.Stderr = &errors
	out, err := c.Output()
	if err != nil {
		r.Fatalf("%v: %v\n%s%s", args, err, out, &errors)
	}
	return string(out)
}

type report struct{ layer.Report }

// exec runs a program under fusec exec with some flags.
func (r *rig) exec(flags string, program ...string) (output string, told report) {
	r.Helper()
	path := filepath.Join(r.TempDir(), "report.json")
	output = r.output(slices.Concat([]string{fusec(r), "exec", "--report", path}, strings.Fields(flags), []string{"--"}, program)...)
	if err := json.Unmarshal(lo.Must(os.ReadFile(path)), &told.Report); err != nil {
		r.Fatal(err)
	}
	return output, told
}

// same fails unless a program prints the same with fusec as without.
func (r *rig) same(flags string, program ...string) report {
	r.Helper()
	want := r.output(program...)
	got, told := r.exec(flags, program...)
	if got != want || want == "" {
		r.Errorf("with fusec it prints\n%swithout\n%s%+v", got, want, told)
	}
	return told
}

func (r report) count(code string) int {
	return lo.CountBy(r.Remarks, func(m ir.Remark) bool { return m.Code == code })
}

// expect fails unless the report has some counts, remarks with some codes, and no other warning.
func (r report) expect(t testing.TB, commands, launches int64, codes ...string) {
	t.Helper()
	if r.Commands != commands || r.Launches != launches || slices.ContainsFunc(codes, func(code string) bool { return r.count(code) == 0 }) ||
		slices.ContainsFunc(r.Remarks, func(m ir.Remark) bool { return m.Warning && !slices.Contains(codes, m.Code) }) {
		t.Errorf("want %d commands in %d launches, and the remarks %v; got %+v", commands, launches, codes, r)
	}
}
