// Record runs the same code at once, and then recorded and fused.
package main

import (
	"context"
	"fmt"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/examples/internal/must"
)

const source = `kernel void axpb(global const float *x, global float *y, float a, float b) {
	y[get_global_id(0)] = a * x[get_global_id(0)] + b;
}`

func main() {
	ctx := context.Background()
	device := must.Get(fusec.Open(""))
	defer device.Close()
	queue := must.Get(device.NewQueue())
	axpb := must.Get(must.Get(device.Build(ctx, fusec.Source{Text: source})).Kernel("axpb"))
	x, all := must.Get(fusec.Alloc[float32](device, 4)), fusec.Items(4)
	must.Do(x.Write(ctx, []float32{1, 2, 3, 4}))
	t := must.Get(fusec.Alloc[float32](device, 4, fusec.Internal()))

	step := func() {
		must.Get(queue.Enqueue(fusec.Launch(axpb, all, x, t, 2, 0)))
		must.Get(queue.Enqueue(fusec.Launch(axpb, all, t, x, 1, 1)))
	}
	step()
	must.Hold(x, 3, 5, 7, 9)

	graph := device.NewGraph()
	must.Do(queue.BeginRecording(graph))
	step()
	queue.EndRecording()
	fused := must.Get(graph.Finalize(ctx))
	must.Launch(fused, 1)
	must.Get(queue.Submit(fused))
	must.Get(queue.Submit(fused))
	must.Hold(x, 15, 23, 31, 39)
	fmt.Println("ok")
}
