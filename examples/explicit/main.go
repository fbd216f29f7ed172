// Explicit builds a graph from nodes and edges, with a download and a host task at its end.
package main

import (
	"context"
	"fmt"
	"os"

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
	y, z := must.Get(fusec.Alloc[float32](device, 4)), must.Get(fusec.Alloc[float32](device, 4))

	graph, result, sum := device.NewGraph(), make([]float32, 4), float32(0)
	first := must.Get(graph.Add(fusec.Launch(axpb, all, x, y, 10, 0)))
	second := must.Get(graph.Add(fusec.Launch(axpb, all, y, z, 1, 5)))
	must.Do(graph.Edge(first, second))
	fetched := must.Get(graph.Add(fusec.Download(result, z), graph.Leaves()...))
	must.Get(graph.Add(fusec.HostTask(func(context.Context) error {
		sum = result[0] + result[1] + result[2] + result[3]
		return nil
	}).Uses(), fetched))
	must.Do(graph.WriteDOT(os.Stdout))

	fused := must.Get(graph.Finalize(ctx))
	must.Launch(fused, 1)
	must.Do(must.Get(queue.Submit(fused)).Wait(ctx))
	if sum != 120 {
		must.Do(fmt.Errorf("the sum is %v", sum))
	}
	fmt.Println("ok")
}
