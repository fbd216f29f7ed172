package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
)

// described returns a stand-in for the device at hand, for which nothing is built.
func described(b *testing.B) *fusec.Device {
	b.Setenv("FUSEC_CACHE", "off")
	d := must(fusec.OpenDescribed([]fusec.DeviceInfo{devicetest.Open(b).Info()}, ""))
	b.Cleanup(func() { d.Close() })
	return d
}

// cpuTime returns the time of this process in f, on all cores.
func cpuTime(f func()) time.Duration {
	now := func() time.Duration {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start := now()
	f()
	return now() - start
}

// BenchmarkHardGraphs gives the time to plan graphs whose proofs or search are hard. The target is 2 s of CPU.
func BenchmarkHardGraphs(b *testing.B) {
	for _, path := range must(filepath.Glob("../testdata/slow/*.yaml")) {
		for _, mode := range []fusec.Mode{fusec.Auto, fusec.Always} {
			b.Run(fmt.Sprint(strings.TrimSuffix(filepath.Base(path), ".yaml"), "/", mode), func(b *testing.B) {
				file := must(graphfile.Load(b.Context(), described(b), path, graphfile.Options{}))
				for b.Loop() {
					took := cpuTime(func() { must(0, must(file.Graph.Finalize(b.Context(), fusec.Fuse(mode))).Close()) })
					b.ReportMetric(took.Seconds(), "cpu-s")
				}
			})
		}
	}
}

const steps = `kernel void scale(global const float *a, global float *b, float t) { int i = get_global_id(0); b[i] = a[i] * t + 1; }
	kernel void smooth(global const float *a, global float *b, float t) { int i = get_global_id(0); b[i] = (a[max(i - 1, 0)] + a[min(i + 1, 65535)]) * t; }`

// BenchmarkLongGraphs records and plans 10,000 commands and then 100,000. The targets are 15 times the time, and 300 MB.
func BenchmarkLongGraphs(b *testing.B) {
	for _, loop := range []struct {
		name, kernel string
		growth       float32
	}{{"chain", "scale", 0}, {"varying", "scale", 1e-6}, {"stencil", "smooth", 0}} {
		b.Run(loop.name, func(b *testing.B) {
			d := described(b)
			k := must(must(d.Build(b.Context(), fusec.Source{Text: steps})).Kernel(loop.kernel))
			buffers := [2]fusec.Ptr[float32]{must(fusec.Alloc[float32](d, 1<<16)), must(fusec.Alloc[float32](d, 1<<16))}
			plan := func(commands int) {
				g, last := d.NewGraph(), []*fusec.Node(nil)
				for i := range commands {
					launch := fusec.Launch(k, fusec.Items(1<<16), buffers[i%2], buffers[1-i%2], 0.5+loop.growth*float32(i))
					last = []*fusec.Node{must(g.Add(launch, last...))}
				}
				must(0, must(g.Finalize(b.Context())).Close())
			}
			for b.Loop() {
				few := cpuTime(func() { plan(10_000) })
				var many time.Duration
				peak := peakGrowth(func() { many = cpuTime(func() { plan(100_000) }) })
				b.ReportMetric(many.Seconds(), "cpu-s")
				b.ReportMetric(float64(many)/float64(few), "times-10,000")
				b.ReportMetric(peak, "peak-MB")
			}
		})
	}
}

// peakGrowth returns the most megabytes by which f makes the process's resident memory grow.
func peakGrowth(f func()) float64 {
	debug.FreeOSMemory()
	must(0, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600)) // which resets the peak
	before := resident()
	f()
	_, status, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), "VmHWM:")
	var peak float64
	must(fmt.Sscan(status, &peak))
	return (peak - before) * 1024 / 1e6
}
