// Cg solves a Poisson problem on a square by conjugate gradients, in one Submit.
// Neither the step sizes nor the test for convergence leave the device.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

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
}
kernel void judge(float norm, float tolerance, global int *again, global int *trips) {
	*again = norm > tolerance;
	*trips += 1;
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

	again, trips := must.Get(fusec.Alloc[int32](device, 1)), must.Get(fusec.Alloc[int32](device, 1))
	record := func(commands func()) *fusec.Graph {
		graph := device.NewGraph()
		must.Do(queue.BeginRecording(graph))
		defer queue.EndRecording()
		commands()
		return graph
	}

	// The right-hand side is 1 everywhere, and the first guess is 0.
	start := record(func() {
		for _, c := range []fusec.Command{fusec.Fill(x, 0, n), fusec.Fill(r, 1, n), fusec.Copy(p, r, n), fusec.Fill(again, 1, 1), fusec.Fill(trips, 0, 1)} {
			must.Get(queue.Enqueue(c))
		}
		dot(r, r, rr)
	})
	iteration := record(func() {
		launch("laplace", all, p, q)
		dot(p, q, pq)
		launch("advance", all, x, p, 1, fusec.Load(rr), fusec.Load(pq))
		launch("advance", all, r, q, -1, fusec.Load(rr), fusec.Load(pq))
		dot(r, r, next)
		launch("judge", fusec.Items(1), fusec.Load(next), 1e-8*n, again, trips)
		launch("turn", all, p, r, fusec.Load(next), fusec.Load(rr))
		must.Get(queue.Enqueue(fusec.Copy(rr, next, 1)))
	})
	solver := must.Get(record(func() {
		must.Get(queue.Enqueue(fusec.Subgraph(start)))
		must.Get(queue.Enqueue(fusec.While(again, 1000, iteration)))
	}).Finalize(ctx, fusec.Strict()))
	must.Do(must.Get(queue.SubmitContext(ctx, solver)).Wait(ctx))
	solution, bits, steps := read(ctx, x), read(ctx, fusec.Cast[uint32](x)), read(ctx, trips)[0]

	// The same with a loop on the host, which must wait for the device in each iteration.
	must.Get(queue.Submit(must.Get(start.Finalize(ctx, fusec.Strict()))))
	for once := must.Get(iteration.Finalize(ctx, fusec.Strict())); read(ctx, again)[0] != 0; {
		must.Get(queue.Submit(once))
	}

	worst, report := worstResidual(solution), solver.Report()
	fmt.Printf("%d iterations; %d commands in %d launches; the largest residual is %.1e\n", steps, report.Commands, report.Launches, worst)
	if !(worst < 0.01) || report.Launches >= report.Commands {
		must.Do(errors.New("it did not converge, or did not fuse"))
	}
	if read(ctx, trips)[0] != steps || !slices.Equal(read(ctx, fusec.Cast[uint32](x)), bits) {
		must.Do(errors.New("the loop on the host gave another result"))
	}
	fmt.Println("ok")
}

func read[T any](ctx context.Context, p fusec.Ptr[T]) []T {
	data := make([]T, p.Len())
	must.Do(p.Read(ctx, data))
	return data
}
