// Hook rewrites the IR before the passes, and prints it after them.
package main

import (
	"context"
	"fmt"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/examples/internal/must"
	"github.com/fusec/fusec/ir"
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
	first := must.Get(graph.Add(fusec.Launch(axpb, all, x, x, 2, 100)))
	must.Get(graph.Add(fusec.Launch(axpb, all, x, x, 3, 100), first))

	dropOffsets := func(g *ir.Graph) error {
		for v := range ir.Walk(g.Nodes[0].Kernel.Body) { // both nodes share the kernel
			if v.Op == ir.OpMulAdd {
				v.Op, v.Args = ir.OpFMul, v.Args[:2]
			}
		}
		return nil
	}
	show := func(g *ir.Graph) error {
		_, err := fmt.Print(g)
		return err
	}
	fused := must.Get(graph.Finalize(ctx, fusec.BeforePasses(dropOffsets), fusec.AfterPasses(show)))
	must.Launch(fused, 1)
	must.Get(queue.Submit(fused))
	must.Hold(x, 6, 12, 18, 24)
	fmt.Println("ok")
}
