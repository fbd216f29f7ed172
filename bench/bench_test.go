package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/measure"
)

// BenchmarkWorkloads gives the time of a fused run as ns/op, with the medians that fusec bench gives beside
// it. It ends by printing them as a table.
func BenchmarkWorkloads(b *testing.B) {
	paths, _ := filepath.Glob("workloads/*.yaml")
	table := "| Workload | Launches | Unfused µs | Fused µs | Floor µs | Speed-up | Fused / floor |\n|---|---|--:|--:|--:|--:|--:|\n"
	var device string
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		b.Run(name, func(b *testing.B) {
			check := func(err error) {
				b.Helper()
				if err != nil {
					b.Fatal(err)
				}
			}
			d, ctx := devicetest.Open(b), b.Context()
			file, err := graphfile.Load(ctx, d, path, graphfile.Options{})
			check(err)
			fused, err := file.Graph.Finalize(ctx)
			check(err)
			unfused, err := file.Graph.Finalize(ctx, fusec.Fuse(fusec.Never))
			check(err)
			check(file.Initialize(ctx))
			q, err := d.NewQueue()
			check(err)
			t, err := measure.Compare(ctx, d, q, fused, unfused)
			check(err)
			for b.Loop() {
				_, err := measure.Batch(ctx, q, fused, 1)
				check(err)
			}
			b.ReportMetric(t.Unfused, "unfused-µs")
			b.ReportMetric(t.Fused, "fused-µs")
			b.ReportMetric(t.Floor, "floor-µs")
			r, ratio := fused.Report(), ""
			if t.Floor >= 1 {
				ratio = fmt.Sprintf("%.2f", t.Fused/t.Floor)
			}
			table += fmt.Sprintf("| %s | %d → %d | %.0f | %.0f | %.0f | %.2f | %s |\n", name, r.Commands, r.Launches, t.Unfused, t.Fused, t.Floor, t.Unfused/t.Fused, ratio)
			device = d.Info().Name
		})
	}
	fmt.Fprintf(os.Stdout, "\n%s\n\n%s\n", device, table)
}

// BenchmarkFirstResult has the time from Finalize to the end of the first run, with no plan in the cache, over that of an unfused graph.
func BenchmarkFirstResult(b *testing.B) {
	b.Setenv("FUSEC_CACHE", "off")
	for _, name := range []string{"softmax", "harris", "cg"} {
		b.Run(name, func(b *testing.B) {
			d, ctx := devicetest.Open(b), b.Context()
			file, q := must(graphfile.Load(ctx, d, "workloads/"+name+".yaml", graphfile.Options{})), must(d.NewQueue())
			must(0, file.Initialize(ctx))
			first := func(how fusec.Option) float64 {
				start := time.Now()
				x := must(file.Graph.Finalize(ctx, how))
				must(0, must(q.Submit(x)).Wait(ctx))
				took := time.Since(start)
				must(0, errors.Join(x.Ready(ctx), x.Close()))
				return took.Seconds()
			}
			first(fusec.Fuse(fusec.Never)) // in which the driver finishes compiling the sources
			for b.Loop() {
				unfused := first(fusec.Fuse(fusec.Never))
				b.ReportMetric(first(fusec.Background())/unfused, "times-unfused")
			}
		})
	}
}
