// Package measure times graphs, and the memory of a device.
package measure

import (
	"context"
	"slices"
	"time"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/progress"
)

const (
	rounds = 7
	// A batch of runs is submitted and then waited for. It has as many as take about this long, within limits.
	batchTime = 25 * time.Millisecond
	maxBatch  = 100
)

// Batch submits an executable some number of times, waits, and returns the time of one run.
func Batch(ctx context.Context, q *fusec.Queue, x *fusec.Executable, runs int) (time.Duration, error) {
	start := time.Now()
	for range runs {
		if _, err := q.SubmitContext(ctx, x); err != nil {
			return 0, err
		}
	}
	// A wait that can be cancelled takes another goroutine, whose waking would be timed too.
	if err := q.Wait(context.WithoutCancel(ctx)); err != nil {
		return 0, err
	}
	return time.Since(start) / time.Duration(runs), ctx.Err()
}

// Medians returns the median time of a run of each executable. They take turns, so that all meet the same conditions.
func Medians(ctx context.Context, q *fusec.Queue, all ...*fusec.Executable) ([]time.Duration, error) {
	runs, samples := make([]int, len(all)), make([][]time.Duration, len(all))
	const warmUps = 2 // in the first, the driver may still be compiling
	for round := -warmUps; round < rounds; round++ {
		for i, x := range all {
			end := progress.Begin(ctx, "timing, round %d of %d", warmUps+round+1, warmUps+rounds)
			each, err := Batch(ctx, q, x, max(runs[i], 1))
			end()
			if err != nil {
				return nil, err
			}
			if round >= 0 {
				samples[i] = append(samples[i], each)
			} else if round == -1 {
				runs[i] = min(int(batchTime/max(each, 1)), maxBatch)
			}
		}
	}
	medians := make([]time.Duration, len(all))
	for i, times := range samples {
		slices.Sort(times)
		medians[i] = times[len(times)/2]
	}
	return medians, nil
}

const (
	copyKernel = `kernel void copy(global const uint4 *from, global uint4 *to) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void scramble(global uint4 *to) { to[get_global_id(0)] = (uint)get_global_id(0) * (uint4)(2654435761u, 40503u, 2246822519u, 3266489917u); }`
	copyBytes = 256 << 20 // far more than any cache holds
)

// A Copier is a kernel that copies 16 bytes in each work-item, the measure of how fast memory is.
type Copier struct {
	*fusec.Executable
	// Bytes is what one run reads, plus what it writes.
	Bytes int64
}

// NewCopier makes a Copier, whose memory lasts until the device is closed.
func NewCopier(ctx context.Context, d *fusec.Device, q *fusec.Queue) (Copier, error) {
	info := d.Info()
	group := int(min(256, info.MaxGroup))
	count := int(min(copyBytes, info.MaxAllocBytes, (info.MemoryBytes-d.Allocated())/2)/16) / group * group
	program, err := d.Build(ctx, fusec.Source{Name: "copy", Text: copyKernel})
	if err != nil {
		return Copier{}, err
	}
	copyAll, _ := program.Kernel("copy")
	scramble, _ := program.Kernel("scramble")
	var ends [2]fusec.Ptr[[4]uint32]
	for i := range ends {
		ends[i], err = fusec.Alloc[[4]uint32](d, count)
		if err != nil {
			return Copier{}, err
		}
	}
	r, g := fusec.Items(count).In(group), d.NewGraph()
	if _, err := q.Enqueue(fusec.Launch(scramble, r, ends[0])); err != nil { // zeros may move faster than data
		return Copier{}, err
	}
	if _, err := g.Add(fusec.Launch(copyAll, r, ends[0], ends[1])); err != nil {
		return Copier{}, err
	}
	x, err := g.Finalize(ctx, fusec.Fuse(fusec.Never))
	return Copier{x, 2 * 16 * int64(count)}, err
}

// Times are the medians for one graph, in microseconds.
type Times struct {
	Unfused float64 `json:"unfused_us"`
	Fused   float64 `json:"fused_us"`
	// Floor is the time that the bytes which must move take at the CopyRate, in GB/s.
	Floor    float64 `json:"floor_us"`
	CopyRate float64 `json:"copy_gb_per_s"`
}

// Compare times a graph fused and unfused, beside a Copier.
func Compare(ctx context.Context, d *fusec.Device, q *fusec.Queue, fused, unfused *fusec.Executable) (Times, error) {
	copier, err := NewCopier(ctx, d, q)
	if err != nil {
		return Times{}, err
	}
	medians, err := Medians(ctx, q, unfused, fused, copier.Executable)
	if err != nil {
		return Times{}, err
	}
	micro := func(t time.Duration) float64 { return float64(t) / float64(time.Microsecond) }
	rate := float64(copier.Bytes) / micro(medians[2])
	return Times{micro(medians[0]), micro(medians[1]), float64(fused.Report().Traffic) / rate, rate / 1000}, nil
}
