// Alloc has a graph allocate its own memory: a temporary that vanishes, and a result that stays.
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

	graph := device.NewGraph()
	must.Do(queue.BeginRecording(graph))
	t, allocateT := fusec.AllocNode[float32](device, 4)
	y, allocateY := fusec.AllocNode[float32](device, 4)
	for _, c := range []fusec.Command{
		allocateT, allocateY, fusec.Launch(axpb, all, x, t, 2, 0), fusec.Launch(axpb, all, t, y, 1, 1), fusec.FreeNode(t),
	} {
		must.Get(queue.Enqueue(c))
	}
	queue.EndRecording()

	fused := must.Get(graph.Finalize(ctx))
	if bytes := fused.DeviceBytes(); bytes != 2*4*4 {
		must.Do(fmt.Errorf("x and y alone should not need %d bytes", bytes))
	}
	must.Do(must.Get(queue.Submit(fused)).Wait(ctx))
	must.Hold(y, 3, 5, 7, 9)
	y.Free()
	fmt.Println("ok")
}
