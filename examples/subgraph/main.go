// Subgraph uses one graph twice inside another, where its kernels fuse with their neighbours.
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

	inner := device.NewGraph()
	double := must.Get(inner.Add(fusec.Launch(axpb, all, x, x, 2, 0)))
	must.Get(inner.Add(fusec.Launch(axpb, all, x, x, 1, 1), double))

	outer := device.NewGraph()
	for _, c := range []fusec.Command{fusec.Subgraph(inner), fusec.Launch(axpb, all, x, x, -1, 0), fusec.Subgraph(inner)} {
		must.Get(outer.Add(c, outer.Leaves()...))
	}
	fused := must.Get(outer.Finalize(ctx))
	must.Launch(fused, 1)
	must.Get(queue.Submit(fused))
	must.Hold(x, -5, -9, -13, -17)
	fmt.Println("ok")
}
