package fusec_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fusec/fusec"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	device := must(fusec.Open(""))
	defer device.Close()
	program := must(device.Build(ctx, fusec.Source{Text: `
		kernel void scale(global const float *x, global float *y, float by) {
			y[get_global_id(0)] = by * x[get_global_id(0)];
		}`}))
	scale := must(program.Kernel("scale"))

	x := must(fusec.Alloc[float32](device, 4))
	t := must(fusec.Alloc[float32](device, 4, fusec.Internal()))
	check(x.Write(ctx, []float32{1, 2, 3, 4}))

	graph, queue := device.NewGraph(), must(device.NewQueue())
	check(queue.BeginRecording(graph))
	must(queue.Enqueue(fusec.Launch(scale, fusec.Items(4), x, t, 2)))
	must(queue.Enqueue(fusec.Launch(scale, fusec.Items(4), t, x, 5)))
	queue.EndRecording()

	fused := must(graph.Finalize(ctx))
	must(queue.Submit(fused))
	result := make([]float32, 4)
	check(x.Read(ctx, result))
	fmt.Println(result, "in", fused.Report().Launches, "launch")
	// Output: [10 20 30 40] in 1 launch
}
