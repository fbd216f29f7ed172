package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
)

const axpy = `kernel void axpy(global const float *x, global float *y, float a) { y[get_global_id(0)] += a * x[get_global_id(0)]; }`

type small struct {
	*testing.B
	device *fusec.Device
	queue  *fusec.Queue
	kernel *fusec.Kernel
	x, y   fusec.Ptr[float32]
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s small) check(err error) {
	if err != nil {
		s.Fatal(err)
	}
}

func newSmall(b *testing.B) small {
	d := devicetest.Open(b)
	return small{
		b, d, must(d.NewQueue()), must(d.Build(b.Context(), fusec.Source{Text: axpy})).Kernels()[0],
		must(fusec.Alloc[float32](d, 64)), must(fusec.Alloc[float32](d, 64)),
	}
}

func (s small) chain(launches int, args ...any) *fusec.Graph {
	g := s.device.NewGraph()
	for range launches {
		must(g.Add(fusec.Launch(s.kernel, fusec.Items(64).In(64), args...), g.Leaves()...))
	}
	return g
}

// BenchmarkSubmit compares the time in Submit with that of the same calls made straight to the driver.
func BenchmarkSubmit(b *testing.B) {
	for _, launches := range []int{1, 100} {
		b.Run(fmt.Sprint(launches), func(b *testing.B) {
			s := newSmall(b)
			x := must(s.chain(launches, s.x, s.y, 1).Finalize(b.Context(), fusec.Fuse(fusec.Never)))
			direct := s.direct(launches)
			var times [2][]time.Duration
			for range 2000 * b.N {
				for i, submit := range []func(){direct, func() { must(s.queue.Submit(x)) }} {
					start := time.Now()
					submit()
					times[i] = append(times[i], time.Since(start))
					s.check(cl.Finish.Call(s.queue.Handle()))
				}
			}
			perLaunch := func(i int) float64 {
				slices.Sort(times[i])
				return float64(times[i][len(times[i])/2].Nanoseconds()) / 1000 / float64(launches)
			}
			b.ReportMetric(perLaunch(0), "driver-µs/launch")
			b.ReportMetric(perLaunch(1)-perLaunch(0), "added-µs/launch")
		})
	}
}

// direct returns a function that does what a Submit asks of the driver: the launches, an event, and a flush.
func (s small) direct(launches int) func() {
	context, _ := s.device.Handles()
	source, size, a := cl.Text(axpy), new(int64(64)), new(float32(1))
	program := must(cl.CreateProgramWithSource.Create(context, 1, uintptr(unsafe.Pointer(&source)), 0))
	s.check(cl.BuildProgram.Call(uintptr(program), 0, 0, 0, 0, 0))
	kernel := uintptr(must(cl.CreateKernel.Create(uintptr(program), uintptr(unsafe.Pointer(cl.Text("axpy"))))))
	for i, p := range []fusec.Ptr[float32]{s.x, s.y} {
		handle, _, err := p.Handle()
		s.check(errors.Join(err, cl.SetKernelArg.Call(kernel, uintptr(i), 8, uintptr(unsafe.Pointer(&handle)))))
	}
	s.check(cl.SetKernelArg.Call(kernel, 2, 4, uintptr(unsafe.Pointer(a))))
	queue, event := s.queue.Handle(), new(cl.Handle)
	return func() {
		for i := range launches {
			var last *cl.Handle
			if i == launches-1 {
				last = event
			}
			s.check(cl.EnqueueNDRangeKernel.Call(queue, kernel, 1, 0, uintptr(unsafe.Pointer(size)), uintptr(unsafe.Pointer(size)), 0, 0, uintptr(unsafe.Pointer(last))))
		}
		s.check(cl.Flush.Call(queue))
		cl.ReleaseEvent.Release(*event)
	}
}

// BenchmarkUpdate changes arguments that 20 fused launches have. It fails if that plans anything.
func BenchmarkUpdate(b *testing.B) {
	for _, what := range []string{"scalar", "swap"} {
		b.Run(what, func(b *testing.B) {
			s, plans := newSmall(b), 0
			from, to, a := fusec.NewDynamic(s.x), fusec.NewDynamic(s.y), fusec.NewDynamic[float32](0)
			x := must(s.chain(20, from, to, a).Finalize(b.Context(), fusec.BeforePasses(func(*ir.Graph) error { plans++; return nil })))
			const updates = 100_000
			start := time.Now()
			for i := range updates * b.N {
				s.x, s.y = s.y, s.x
				if what == "swap" {
					s.check(x.Update(b.Context(), from.To(s.x), to.To(s.y)))
				} else {
					s.check(x.Update(b.Context(), a.To(float32(i))))
				}
			}
			b.ReportMetric(time.Since(start).Seconds()*1e6/float64(updates*b.N), "µs/update")
			if plans != 1 {
				b.Errorf("planned %d times", plans)
			}
		})
	}
}

// resident returns the memory of the process in KiB, the driver's included, once garbage is collected. It needs Linux.
func resident() float64 {
	for range 3 {
		goruntime.GC()
		time.Sleep(50 * time.Millisecond) // for the cleanups that release events
	}
	debug.FreeOSMemory()
	var total, pages int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &total, &pages))
	return float64(pages * os.Getpagesize() / 1024)
}

// BenchmarkMemory reports how much memory grows over many rounds, after three times as many to warm up.
func BenchmarkMemory(b *testing.B) {
	growth := func(s small, rounds int, round func(i int)) {
		var host float64
		var before, after goruntime.MemStats
		var device int64
		for range 4 {
			host, device = resident(), s.device.Allocated()
			goruntime.ReadMemStats(&before)
			for i := range rounds {
				round(i)
			}
		}
		s.ReportMetric(resident()-host, "host-KiB")
		goruntime.ReadMemStats(&after)
		s.ReportMetric((float64(after.HeapAlloc)-float64(before.HeapAlloc))/1024, "go-heap-KiB")
		s.ReportMetric(float64(s.device.Allocated()-device), "device-bytes")
	}
	b.Run("replays", func(b *testing.B) {
		s := newSmall(b)
		x := must(s.chain(2, s.x, s.y, 1).Finalize(b.Context()))
		growth(s, 100_000, func(i int) {
			if e := must(s.queue.Submit(x)); i%100 == 99 {
				s.check(e.Wait(b.Context()))
			}
		})
	})
	b.Run("finalize", func(b *testing.B) {
		s := newSmall(b)
		growth(s, 1000, func(int) {
			t, allocate := fusec.AllocNode[float32](s.device, 1<<16)
			g := s.device.NewGraph()
			for _, c := range []fusec.Command{allocate, fusec.Fill(t, 1, 64), fusec.Fence(), fusec.Subgraph(s.chain(2, t, s.y, 1)), fusec.FreeNode(t)} {
				must(g.Add(c, g.Leaves()...))
			}
			x := must(g.Finalize(b.Context()))
			must(s.queue.Submit(x))
			s.check(x.Close())
		})
	})
}

// BenchmarkSubmitBehindATask gives the time of a submission while a host task holds all back. It must not grow with their number.
func BenchmarkSubmitBehindATask(b *testing.B) {
	for _, count := range []int{2000, 32000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s := newSmall(b)
			x := must(s.chain(1, s.x, s.y, 1).Finalize(b.Context()))
			var submitting time.Duration
			for b.Loop() {
				release := make(chan struct{})
				must(s.queue.Enqueue(fusec.HostTask(func(context.Context) error { <-release; return nil })))
				start := time.Now()
				for range count {
					must(s.queue.Submit(x))
				}
				submitting += time.Since(start)
				close(release)
				s.check(s.queue.Wait(b.Context()))
			}
			b.ReportMetric(submitting.Seconds()*1e6/float64(b.N*count), "µs/submit")
		})
	}
}
