package fusec_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/compare"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
)

func (r *rig) axpbOver(count fusec.Size, x, y fusec.Ptr[float32], a, b any) fusec.Command {
	return fusec.LaunchSized(r.kernel("axpb"), fusec.ItemsOf(count), x, y, a, b)
}

// below returns the contents that f gives the first so many elements, where the rest are -1.
func below(count int, f func(i float32) float32) func(float32) float32 {
	return func(i float32) float32 {
		if int(i) < count {
			return f(i)
		}
		return -1
	}
}

func TestOneSizeDrivesAll(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		count := fusec.NewSize("count", 10)
		own := get(fusec.AllocSized[float32](r.device, fusec.SizeOf("2 * count", count)))(r)
		x := r.finalize(r.record(
			fusec.Fill(r.y, -1, n), fusec.Fence(),
			fusec.FillSized(own, 7, fusec.SizeOf("count + count", count)),
			fusec.CopySized(own, r.x, count),
			r.axpbOver(count, own, r.y, fusec.SizeOf("count / 2.0", count), count),
		), mode)
		for _, value := range []int{10, 11, 1, n, 0, 333, 10} {
			r.ok(x.Update(r.Context(), count.To(value)))
			r.submit(x)
			r.expect(r.y, below(value, func(i float32) float32 { return float32(value)/2*i + float32(value) }))
			if report := x.Report(); value == 333 && (report.Launches != pick(2, 4) || len(report.Internalized) != pick(1, 0)) {
				r.Errorf("at %d: %+v", value, report)
			}
		}
	})
}

func TestRunsKeepTheSizesThatTheyWereSubmittedWith(t *testing.T) {
	r := newRig(t)
	count, own := fusec.NewSize("count", 1), get(fusec.AllocSized[float32](r.device, fusec.SizeOf("600")))(t)
	hold, release := r.held()
	x := r.finalize(r.record(hold, r.axpbOver(count, r.y, own, 1, 1), fusec.Fence(), r.axpbOver(count, own, r.y, 1, 0)))
	for _, value := range []int{2, 4, 500} {
		r.ok(x.Update(t.Context(), count.To(value)))
		r.submit(x)
	}
	release()
	r.expect(r.y, func(i float32) float32 { return float32(strings.Count(fmt.Sprint(i < 2, i < 4, i < 500), "true")) })
}

func TestMemoryFollowsItsSize(t *testing.T) {
	r := newRig(t)
	count := fusec.NewSize("count", 10)
	wide := fusec.SizeOf("1000 * count", count)
	own := get(fusec.AllocSized[float32](r.device, wide))(t)
	x := r.finalize(r.record(fusec.FillSized(own, 2, wide), fusec.Fence(), r.axpbOver(count, own, r.y, 1, 0)))
	for _, value := range []int64{20, 21, 22, 500} {
		r.ok(x.Update(t.Context(), count.To(int(value))))
		r.ok(r.submit(x).Wait(t.Context()))
		if got := x.DeviceBytes() - 4*n; got < 4000*value || got > 6000*value {
			t.Errorf("at %d it takes %d bytes", value, got)
		}
	}
	r.fails(second(r.device.NewGraph().Add(fusec.Upload(own, []float32{1}))), fusec.ErrInvalid, "follows sizes")
	r.fails(own.Read(t.Context(), make([]float32, 1)), fusec.ErrInvalid, "follows sizes")
	r.fails(second(r.queue.Enqueue(fusec.Fill(own, 1, 1))), fusec.ErrInvalid, "follows sizes")
}

func TestASizeThatTheDeviceHasNoRoomFor(t *testing.T) {
	r := newRig(t)
	count := fusec.NewSize("count", n)
	own := get(fusec.AllocSized[float32](r.device, count, fusec.Named("own")))(t)
	x := r.finalize(r.record(fusec.Empty(), fusec.Fill(own, 2, n), fusec.Fence(), r.axpb(own, r.y, 1, 0)))
	r.failsAt(x.Update(t.Context(), count.To(1<<40)), 1, "own")
	r.submit(x)
	r.expect(r.y, func(float32) float32 { return 2 })
}

func TestASizeThatDoesNotFitChangesNothing(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		items, copied, by := fusec.NewSize("items", 8), fusec.NewSize("copied", 8), fusec.NewSize("by", 1)
		x := r.finalize(r.record(
			fusec.Fill(r.y, -1, n),
			fusec.CopySized(r.t.Add(300), r.t, fusec.SizeOf("copied - 1", copied)),
			fusec.LaunchSized(r.kernel("axpb"), fusec.ItemsOf(items).In(4), r.x, r.y, 1, fusec.SizeOf("8 * by / by * by", by)),
		), mode)
		r.ok(x.Update(r.Context(), items.To(12)))
		for _, c := range []struct {
			fusec.Change
			node int
			text string
		}{
			{copied.To(302), 1, "copied is 302"}, {copied.To(0), 1, "(copied - 1) * 4 is negative"},
			{items.To(13), 2, "does not divide"}, {by.To(0), 2, "divides by zero"}, {by.To(1 << 29), 2, "does not fit"},
		} {
			r.failsAt(x.Update(r.Context(), items.To(16), c.Change), c.node, c.text)
		}
		err := x.Update(r.Context(), items.To(n+4))
		r.fails(err, fusec.ErrInvalid, "axpb")
		r.fails(err, fusec.ErrInvalid, "outside the 2400 bytes")
		r.fails(x.Update(r.Context(), items.To(-4)), fusec.ErrInvalid, "cannot be -4")
		r.fails(x.Update(r.Context(), fusec.NewSize("other", 1).To(2)), fusec.ErrInvalid, "no node of the executable has the size other")
		r.fails(x.Update(r.Context(), fusec.SizeOf("2 * by", by).To(2)), fusec.ErrInvalid, "only a size that NewSize made")
		r.submit(x)
		r.expect(r.y, below(12, plus(8)))
	})
}

func TestBadSizes(t *testing.T) {
	r := newRig(t)
	count := fusec.NewSize("count", 8)
	own := get(fusec.AllocSized[float32](r.device, count))(t)
	for want, c := range map[string]fusec.Command{
		"the zero Size":                r.axpbOver(fusec.Size{}, r.x, r.y, 1, 0),
		"needs a name":                 r.axpb(r.x, r.y, 1, fusec.NewSize("a b", 1)),
		`"cont" is not a parameter`:    fusec.FillSized(r.x, 0, fusec.SizeOf("cont", count)),
		"is not an integer":            fusec.CopySized(r.x, r.y, fusec.SizeOf("count * 0.5", count)),
		"must be made by NewSize":      r.axpb(r.x, r.y, 1, fusec.SizeOf("count", fusec.SizeOf("count + 1", count))),
		"pow cannot take a size":       r.axpb(r.x, r.y, 1, fusec.SizeOf("pow(count, 2)", count)),
		"a dynamic pointer cannot":     fusec.Launch(r.kernel("axpb"), fusec.Items(1), fusec.NewDynamic(own), r.y, 1, 1),
		"needs a pointer to device me": fusec.Launch(r.kernel("axpb"), fusec.Items(1), count, r.y, 1, 1),
	} {
		r.fails(second(r.device.NewGraph().Add(c)), fusec.ErrInvalid, want)
	}
}

func TestSizesInALoop(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		count, c := fusec.NewSize("count", 5), r.counter(0)
		body := r.record(fusec.CopySized(r.t, r.y, count), fusec.Fence(), r.axpbOver(count, r.t, r.y, 1, 1), fusec.Fence(), c.down)
		x := r.finalize(r.record(fusec.Fill(r.y, -1, n), fusec.Fill(c.Ptr, 3, 1), fusec.While(c.Ptr, 3, body)), mode)
		for _, value := range []int{6, n, 0, 77} {
			r.ok(x.Update(r.Context(), count.To(value)))
			r.ok(r.submit(x).Wait(r.Context()))
			r.expect(r.y, below(value, func(float32) float32 { return 2 }))
		}
	})
}

func TestSizesInTheBackground(t *testing.T) {
	r := newRig(t)
	count := fusec.NewSize("count", 5)
	x := r.finalize(r.record(r.axpbOver(count, r.x, r.t, 2, 0), r.axpbOver(count, r.t, r.y, 3, 1)), fusec.Background())
	for value := 6; value < 60; value++ {
		r.ok(x.Update(t.Context(), count.To(value)))
	}
	r.ok(x.Ready(t.Context()))
	r.ok(x.Update(t.Context(), count.To(n)))
	r.launches(x.Report(), 1)
	r.submit(x)
	r.expect(r.y, sixTimesPlusOne)
}

func TestAHookSeesEachSize(t *testing.T) {
	r := newRig(t)
	count, seen := fusec.NewSize("count", 5), int64(0)
	x := r.finalize(r.record(r.axpbOver(count, r.x, r.y, 2, 0)), fusec.BeforePasses(func(g *ir.Graph) error {
		seen += g.Nodes[0].Range.Items()
		return nil
	}))
	r.ok(x.Update(t.Context(), count.To(7)))
	if said := remark(x.Report(), "one-size"); seen != 12 || !strings.Contains(said, "hook") {
		t.Errorf("the hook saw %d work-items, and the remark is %q", seen, said)
	}
}

var generated = regexp.MustCompile(`(?s)#pragma.*?\n}\n`)

func TestAThousandSizesBuildFewPrograms(t *testing.T) {
	for name, most := range map[string]map[string]int{"chain": {"n": 300_000}, "softmax": {"rows": 40, "cols": 4096}} {
		t.Run(name, func(t *testing.T) {
			d, opts := devicetest.Open(t), graphfile.Options{Set: map[string]string{}}
			for size, value := range most {
				opts.Set[size], opts.Sizes = fmt.Sprint(value), append(opts.Sizes, size)
			}
			file := get(graphfile.Load(t.Context(), d, "bench/workloads/"+name+".yaml", opts))(t)
			fused := get(file.Graph.Finalize(t.Context(), fusec.Strict()))(t)
			unfused := get(file.Graph.Finalize(t.Context(), fusec.Strict(), fusec.Fuse(fusec.Never)))(t)
			programs, q, random := map[string]bool{}, get(d.NewQueue())(t), rand.New(rand.NewPCG(1, 2))
			for i := range 1000 {
				before := len(programs)
				for _, source := range generated.FindAllString(fused.Source(), -1) {
					programs[source] = true
				}
				var changes []fusec.Change
				for _, size := range opts.Sizes {
					changes = append(changes, file.Sizes[size].To(1+random.IntN(max(most[size]>>random.IntN(6), 1))))
				}
				get(0, fused.Update(t.Context(), changes...))(t)
				if i%100 == 0 || len(programs) > before {
					get(0, unfused.Update(t.Context(), changes...))(t)
					if result := get(compare.Runs(t.Context(), file, q, fused, unfused))(t); result.First != nil {
						t.Fatal(result.First)
					}
				}
			}
			if said := remark(fused.Report(), "size-range"); len(programs) < 2 || len(programs) > 5 || said == "" {
				t.Errorf("%d programs; %q", len(programs), said)
			}
			if text := get(fused.Explain(t.Context()))(t).String(); !strings.Contains(text, "the plan holds where") {
				t.Error(text)
			}
			bundled, loaded, err := graphfile.LoadBundle(t.Context(), d, "bundle", get(file.Bundle(fused))(t), graphfile.Options{})
			get(0, err)(t)
			if string(resultsOf(t, d, bundled, loaded)["out"]) != string(resultsOf(t, d, file, fused)["out"]) {
				t.Error("the bundle gives another result")
			}
		})
	}
}

func TestSizesInAFile(t *testing.T) {
	const text = `version: 1
params: {most: 8, n: 3, twice: 2 * n}
sizes: n
programs: [{source: 'kernel void k(global const float *a, global float *b, float by, int n) { b[get_global_id(0)] = a[get_global_id(0)] * by + n; }'}]
buffers:
  t: {type: float, count: twice, internal: true, no_init: true}
  y: {type: float, count: most}
commands:
  - {fill: t, value: 8}
  - fence
  - {kernel: k, global: twice, args: [t, y, 1.0 / n, n]}
`
	r := newRig(t)
	load := func(changes ...string) (*graphfile.File, error) {
		path := filepath.Join(t.TempDir(), "g.yaml")
		r.ok(os.WriteFile(path, []byte(strings.NewReplacer(changes...).Replace(text)), 0o600))
		return graphfile.Load(t.Context(), r.device, path, graphfile.Options{})
	}
	// A size that is written 3e0 is a float where one is wanted, as any such parameter is.
	for _, changes := range [][]string{
		nil,
		{"n: 3", "n: 3e0", "1.0 / n", "1 / n"},
		{"most: 8", "most: 8e0", "1.0 / n", "n / most / 2"},
		{"n: 3", "n: 3e0, h: 1 / n, back: 1 / (h * 16)", "1.0 / n", "back"},
	} {
		file := get(load(changes...))(t)
		x, got := r.finalize(file.Graph), make([]float32, 8)
		r.ok(x.Update(t.Context(), file.Sizes["n"].To(4)))
		r.submit(x)
		r.ok(fusec.Cast[float32](file.Buffers[1].Memory).Read(t.Context(), got))
		if fmt.Sprint(got) != "[6 6 6 6 6 6 6 6]" {
			t.Errorf("with %q, got %v", changes, got)
		}
	}
	for _, c := range [][3]string{
		{"sizes: n", "sizes: [m]", `:3: the size "m" is not a parameter`},
		{"n: 3", "n: 0.5", "the size n must be an integer"},
		{"global: twice", "global: twice, local: n", `:11: local cannot follow a size`},
		{"[t, y,", "[t, y + n,", "an offset cannot follow a size"},
		{"count: most}", "count: most, init: 1.0 / n}", "init cannot follow a size"},
		{"- fence", "- {repeat: twice, commands: []}", "repeat cannot follow a size"},
	} {
		r.fails(second(load(c[0], c[1])), fusec.ErrInvalid, c[2])
	}
}
