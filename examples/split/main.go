// Split sweeps a grid on two devices, each with half of its rows. The row at the cut is computed first, and travels to
// the other device while the rest is swept. With no arguments, which name the devices, it opens the default one twice.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/examples/internal/must"
)

const (
	width, height = 256, 128
	steps         = 10
)

// Each row is given with those above and below it, so that a neighbour may be in a halo.
const source = `kernel void sweep(global const float *above, global const float *row, global const float *below, global float *out) {
	size_t x = get_global_id(0), w = get_global_size(0), i = get_global_id(1) * w + x;
	out[i] = x == 0 || x == w - 1 ? row[i] : 0.25f * (row[i - 1] + row[i + 1] + above[i] + below[i]);
}`

type row = fusec.Ptr[float32]

// A part is some rows on one device. The grid's first and last rows stay as they are.
type part struct {
	device        *fusec.Device
	work, fetches *fusec.Queue
	sweep         *fusec.Kernel
	// Each step reads one of a pair, and writes the other.
	grid, halo, edge [2]row
}

func newPart(ctx context.Context, device string, rows, halo []float32) *part {
	d := must.Get(fusec.Open(device))
	p := &part{device: d, work: must.Get(d.NewQueue()), fetches: must.Get(d.NewQueue())}
	p.sweep = must.Get(must.Get(d.Build(ctx, fusec.Source{Text: source})).Kernel("sweep"))
	filled := func(data []float32) row {
		memory := must.Get(fusec.Alloc[float32](d, len(data)))
		must.Do(memory.Write(ctx, data))
		return memory
	}
	for i := range 2 {
		p.grid[i], p.halo[i], p.edge[i] = filled(rows), filled(halo), filled(halo)
	}
	return p
}

func (p *part) finalize(ctx context.Context, commands ...fusec.Command) *fusec.Executable {
	g := p.device.NewGraph()
	for _, c := range commands {
		must.Get(g.Add(c, g.Leaves()...))
	}
	return must.Get(g.Finalize(ctx, fusec.Strict()))
}

// interior returns the graph that sweeps all of some rows but the first and the last.
func (p *part) interior(ctx context.Context, from, rows int) *fusec.Executable {
	now := p.grid[from]
	return p.finalize(ctx, fusec.Launch(p.sweep, fusec.Items(width, rows-2), now, now.Add(width), now.Add(2*width), p.grid[1-from].Add(width)))
}

// cut returns the graph that sweeps the row at the cut, which is the last of the upper part, and leaves a copy of it to be fetched.
func (p *part) cut(ctx context.Context, from int, upper bool) *fusec.Executable {
	at, above, below := 0, p.halo[from], p.grid[from].Add(width)
	if upper {
		at = (height/2 - 1) * width
		above, below = p.grid[from].Add(at-width), p.halo[from]
	}
	out := p.grid[1-from].Add(at)
	return p.finalize(ctx, fusec.Launch(p.sweep, fusec.Items(width, 1), above, p.grid[from].Add(at), below, out), fusec.Copy(p.edge[1-from], out, width))
}

func main() {
	ctx, names := context.Background(), slices.Concat(os.Args[1:], []string{"", ""})
	const half = height / 2 * width
	first := make([]float32, 2*half)
	for i := range first {
		first[i] = float32(i * 7 % 31)
	}
	parts := []*part{newPart(ctx, names[0], first[:half], first[half:][:width]), newPart(ctx, names[1], first[half:], first[half-width:half])}
	var cut, interior, fetch [2][2]*fusec.Executable // by part, and by which of each pair is read
	for i, p := range parts {
		defer p.device.Close()
		for from := range 2 {
			cut[i][from], interior[i][from] = p.cut(ctx, from, i == 0), p.interior(ctx, from, height/2)
			fetch[i][from] = p.finalize(ctx, fusec.CopyAcross(p.halo[1-from], parts[1-i].edge[1-from], width))
		}
	}

	var swept, fetched [2]fusec.Event
	for step := range steps {
		for i, p := range parts {
			swept[i] = must.Get(p.work.Submit(cut[i][step%2], fetched[i]))
			must.Get(p.work.Submit(interior[i][step%2]))
		}
		for i, p := range parts {
			fetched[i] = must.Get(p.fetches.Submit(fetch[i][step%2], swept[1-i]))
		}
	}
	got := make([]float32, 2*half)
	for i, p := range parts {
		must.Do(p.grid[steps%2].Read(ctx, got[i*half:][:half]))
	}

	whole, want := newPart(ctx, names[0], first, first[:width]), make([]float32, 2*half)
	defer whole.device.Close()
	sweeps := [2]*fusec.Executable{whole.interior(ctx, 0, height), whole.interior(ctx, 1, height)}
	for step := range steps {
		must.Get(whole.work.Submit(sweeps[step%2]))
	}
	must.Do(whole.grid[steps%2].Read(ctx, want))
	if !slices.Equal(got, want) || slices.Equal(got, first) {
		must.Do(errors.New("two devices do not give what one does"))
	}
	fmt.Println("ok")
}
