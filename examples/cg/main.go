// Cg solves a Poisson problem on a square by conjugate gradients, replaying one fused graph.
// The step sizes never leave the device.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/examples/internal/must"
)

const (
	side = 64
	n    = side * side
)

const source = `#define SIDE 64
kernel void laplace(global const float *u, global float *out) {
	int i = get_global_id(0), x = i % SIDE, y = i / SIDE;
	out[i] = 4 * u[i] - (x > 0 ? u[i - 1] : 0) - (x < SIDE - 1 ? u[i + 1] : 0) - (y > 0 ? u[i - SIDE] : 0) - (y < SIDE - 1 ? u[i + SIDE] : 0);
}
void reduce(local float *tile, float value, global float *out) {
	int l = get_local_id(0);
	tile[l] = value;
	for (int step = SIDE / 2; step > 0; step /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (l < step) tile[l] += tile[l + step];
	}
	if (l == 0) out[get_group_id(0)] = tile[0];
}
kernel void products(global const float *a, global const float *b, global float *sums) {
	local float tile[SIDE];
	reduce(tile, a[get_global_id(0)] * b[get_global_id(0)], sums);
}
kernel void total(global const float *sums, global float *out) {
	local float tile[SIDE];
	reduce(tile, sums[get_global_id(0)], out);
}
kernel void advance(global float *y, global const float *x, float sign, float top, float bottom) {
	y[get_global_id(0)] += sign * top / bottom * x[get_global_id(0)];
}
kernel void turn(global float *p, global const float *r, float top, float bottom) {
	p[get_global_id(0)] = r[get_global_id(0)] + top / bottom * p[get_global_id(0)];
}`

// worstResidual checks a solution on the host.
func worstResidual(u []float32) (worst float64) {
	at := func(x, y int) float64 {
		if x < 0 || y < 0 || x >= side || y >= side {
			return 0
		}
		return float64(u[y*side+x])
	}
	for i := range n {
		x, y := i%side, i/side
		worst = max(worst, math.Abs(4*at(x, y)-at(x-1, y)-at(x+1, y)-at(x, y-1)-at(x, y+1)-1))
	}
	return worst
}

func main() {
	ctx := context.Background()
	device := must.Get(fusec.Open(""))
	defer device.Close()
	queue := must.Get(device.NewQueue())
	program := must.Get(device.Build(ctx, fusec.Source{Text: source}))
	launch := func(name string, r fusec.Range, args ...any) {
		must.Get(queue.Enqueue(fusec.Launch(must.Get(program.Kernel(name)), r, args...)))
	}
	vector := func(count int, opts ...fusec.AllocOption) fusec.Ptr[float32] {
		return must.Get(fusec.Alloc[float32](device, count, opts...))
	}
	x, r, p, q := vector(n), vector(n), vector(n), vector(n, fusec.Internal())
	sums, rr, next, pq := vector(side, fusec.Internal()), vector(1), vector(1), vector(1)
	all := fusec.Items(n).In(side)
	dot := func(a, b, result fusec.Ptr[float32]) {
		launch("products", all, a, b, sums)
		launch("total", fusec.Items(side).In(side), sums, result)
	}

	// The right-hand side is 1 everywhere, and the first guess is 0.
	must.Get(queue.Enqueue(fusec.Fill(r, 1, n)))
	must.Get(queue.Enqueue(fusec.Copy(p, r, n)))
	dot(r, r, rr)

	graph := device.NewGraph()
	must.Do(queue.BeginRecording(graph))
	launch("laplace", all, p, q)
	dot(p, q, pq)
	launch("advance", all, x, p, 1, fusec.Load(rr), fusec.Load(pq))
	launch("advance", all, r, q, -1, fusec.Load(rr), fusec.Load(pq))
	dot(r, r, next)
	launch("turn", all, p, r, fusec.Load(next), fusec.Load(rr))
	must.Get(queue.Enqueue(fusec.Copy(rr, next, 1)))
	queue.EndRecording()
	iteration := must.Get(graph.Finalize(ctx))

	steps := 0
	for norm := []float32{n}; norm[0] > 1e-8*n && steps < 1000; steps += 10 {
		for range 10 {
			must.Get(queue.Submit(iteration))
		}
		must.Do(rr.Read(ctx, norm))
	}

	solution := make([]float32, n)
	must.Do(x.Read(ctx, solution))
	worst, report := worstResidual(solution), iteration.Report()
	fmt.Printf("%d iterations of %d commands in %d launches; the largest residual is %.1e\n", steps, report.Commands, report.Launches, worst)
	if !(worst < 0.01) || report.Launches >= report.Commands {
		must.Do(errors.New("it did not converge, or did not fuse"))
	}
	fmt.Println("ok")
}
