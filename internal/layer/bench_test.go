//go:build linux

package layer_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/samber/lo"
)

// BenchmarkOverhead has the µs that the layer adds to a tiny launch which it cannot fuse, and the growth of a long run.
func BenchmarkOverhead(b *testing.B) {
	for name, argument := range map[string]string{"waiting": "100000 1 smooth", "streaming": "1000000 1000 groups", "fusing": "1000000 1000 scale"} {
		b.Run(name, func(b *testing.B) {
			r, program := newRig(b), append(scene(b, "timed"), argument)
			var plain, layered []float64
			var growth float64
			read := func(to *[]float64, output string) {
				var us float64
				lo.Must(fmt.Sscan(output, &us, &growth))
				*to = append(*to, us)
			}
			for range 3 {
				read(&plain, r.output(program...))
				output, _ := r.exec("", program...)
				read(&layered, output)
			}
			b.ReportMetric(slices.Min(plain), "µs/command")
			b.ReportMetric(slices.Min(layered)-slices.Min(plain), "added-µs/command")
			b.ReportMetric(growth, "grown-KiB")
		})
	}
}

// BenchmarkClients has the speed-up by the programs' own timing. PYOPENCL_CTX and OPENCV_OPENCL_DEVICE pick the device.
func BenchmarkClients(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(clients)) {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, "PYTHONDONTWRITEBYTECODE=1", "OPENCV_OPENCL_DEVICE="+cmp.Or(os.Getenv("OPENCV_OPENCL_DEVICE"), ":CPU:"))
			program := client(name, lo.Ternary(clients[name] == "arrays.py", 1<<24, 1024), "10")
			var plain, fused struct{ US float64 }
			output, _ := r.exec("--sync", program...)
			lo.Must0(json.Unmarshal([]byte(output), &fused))
			lo.Must0(json.Unmarshal([]byte(r.output(program...)), &plain))
			b.ReportMetric(plain.US/fused.US, "speed-up")
		})
	}
}
