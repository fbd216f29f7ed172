package fusec

import (
	"slices"
	"testing"

	"github.com/fusec/fusec/ir"
)

const scratchSide = 255

// stepInPlace runs six steps that can share launches only through scratch memory, and returns the report and one grid.
func stepInPlace(t *testing.T, room int64, opts ...Option) (Report, int64, []int32) {
	d, check := openForTest(t)
	p, err := d.Build(t.Context(), Source{Text: `kernel void down(global const uint *a, global uint *b) {
		int x = get_global_id(0), y = get_global_id(1);
		b[y * 255 + x] += a[(y + 1) % 255 * 255 + x] + y;
	}`})
	check(err)
	words, g := make([]int32, scratchSide*scratchSide), d.NewGraph()
	var grids [2]Ptr[int32]
	for i := range grids {
		grids[i], err = Alloc[int32](d, len(words))
		check(err)
		check(grids[i].Write(t.Context(), words))
	}
	for step := range 6 {
		_, err = g.Add(Launch(p.Kernels()[0], Items(scratchSide, scratchSide), grids[step%2], grids[1-step%2]), g.Leaves()...)
		check(err)
	}
	d.exec.Context.Device.MemoryBytes = d.Allocated() + room
	e, err := g.Finalize(t.Context(), opts...)
	check(err)
	q, err := d.NewQueue()
	check(err)
	_, err = q.Submit(e)
	check(err)
	check(grids[0].Read(t.Context(), words))
	return e.Report(), e.DeviceBytes(), words
}

func TestScratchMemoryIsCountedCappedAndOptional(t *testing.T) {
	const grids, plenty = 2 * 4 * scratchSide * scratchSide, 1 << 30
	_, _, want := stepInPlace(t, plenty, Fuse(Never))
	for name, c := range map[string]struct {
		room    int64
		opts    []Option
		scratch bool
		remark  string
	}{
		"with room":            {plenty, nil, true, ""},
		"under a cap":          {plenty, []Option{ScratchLimit(0)}, false, "scratch-limit"},
		"with little room":     {1000, nil, false, "scratch-limit"},
		"with no room at last": {1000, []Option{ScratchLimit(plenty)}, false, "no-scratch"},
	} {
		t.Run(name, func(t *testing.T) {
			report, bytes, got := stepInPlace(t, c.room, append(c.opts, Fuse(Always))...)
			said := c.remark == "" || slices.ContainsFunc(report.Remarks, func(r ir.Remark) bool { return r.Code == c.remark })
			if !said || (bytes > grids) != c.scratch || !slices.Equal(got, want) {
				t.Errorf("%d bytes, the same results: %t; %+v", bytes, slices.Equal(got, want), report)
			}
		})
	}
}
