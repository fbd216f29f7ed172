//go:build linux

package layer_test

import (
	"encoding/json"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
)

var dpcpp = flag.String("dpcpp", "", "the folder of a DPC++, which make test-drivers installs")

func syclProgram(t testing.TB, source string) string {
	if *dpcpp == "" {
		t.Skip("it needs -dpcpp")
	}
	return build(t, filepath.Base(source)+".out", func(path string) []string {
		return []string{
			filepath.Join(*dpcpp, "bin", "icpx"), "-fsycl", "-O2", "-fp-model=precise", "-Wall", "-Werror", "-I../../include",
			source, "-o", path, "-Wl,-rpath," + filepath.Join(*dpcpp, "lib"),
		}
	})
}

// A kernel's first launch is slow, so that windows end at other places from run to run. Only graphs have exact counts.
func TestSYCL(t *testing.T) {
	program := syclProgram(t, "testdata/sycl.cpp")
	for _, name := range strings.Fields("kinds plane graph tasks accessors groups reduction math constants indirect unordered") {
		for _, size := range []string{"4096", "4099"} { // DPC++ rounds the second up
			t.Run(name+" "+size, func(t *testing.T) {
				told := newRig(t).same("--sync --fuse=always", program, name, size)
				told.expect(t, told.Commands, told.Launches, "window")
				if name == "graph" && (told.Launches != 3 || told.spared() != 1) || name == "tasks" && told.count("shared-mark") == 0 {
					t.Errorf("%+v", told)
				}
			})
		}
	}
	for _, name := range []string{"graph", "constants", "indirect"} {
		told := newRig(t).same("--sync --strict", program, name, "4099")
		told.expect(t, told.Commands, told.Launches, "window")
	}
}

func TestTheSYCLExample(t *testing.T) {
	r, program := newRig(t), syclProgram(t, "../../examples/sycl/blur.cpp")
	got, told := r.exec("", program, "graph", "250")
	if want := r.output(program, "graph", "250"); lo.Must(resultOf(got)).Hash != lo.Must(resultOf(want)).Hash || told.spared() != 2 {
		t.Errorf("it prints %s, want %s: %+v", got, want, told)
	}
}

type result struct {
	Hash string
	US   float64
}

func resultOf(output string) (r result, err error) {
	err = json.Unmarshal([]byte(output), &r)
	return r, err
}

// BenchmarkSYCL has the example's speed-up by its own timing.
func BenchmarkSYCL(b *testing.B) {
	for _, way := range []string{"graph", "eager"} {
		b.Run(way, func(b *testing.B) {
			r, program := newRig(b), []string{syclProgram(b, "../../examples/sycl/blur.cpp"), way, "4096"}
			fused, _ := r.exec("--sync", program...)
			b.ReportMetric(lo.Must(resultOf(r.output(program...))).US/lo.Must(resultOf(fused)).US, "speed-up")
		})
	}
}
