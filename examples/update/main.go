// Update changes a scalar and swaps two buffers between runs of one fused launch.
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
	y, t := must.Get(fusec.Alloc[float32](device, 4)), must.Get(fusec.Alloc[float32](device, 4, fusec.Internal()))

	from, to, add := fusec.NewDynamic(x), fusec.NewDynamic(y), fusec.NewDynamic[float32](0)
	graph := device.NewGraph()
	first := must.Get(graph.Add(fusec.Launch(axpb, all, from, t, 2, 0)))
	must.Get(graph.Add(fusec.Launch(axpb, all, t, to, 1, add), first))
	fused := must.Get(graph.Finalize(ctx))

	for step := range 3 {
		must.Do(fused.Update(ctx, from.To(x), to.To(y), add.To(float32(step))))
		must.Get(queue.Submit(fused))
		x, y = y, x
	}
	must.Launch(fused, 1)
	must.Hold(x, 12, 20, 28, 36)
	fmt.Println("ok")
}
