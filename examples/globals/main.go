// Globals shares a program-scope variable between the host and fused kernels.
package main

import (
	"context"
	"fmt"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/examples/internal/must"
)

const source = `#include "size.h"
global int totals[SIZE] = {1, 2, 3, 4};
kernel void add(int n) { totals[get_global_id(0)] += n; }
kernel void twice(void) { totals[get_global_id(0)] *= 2; }`

func main() {
	ctx := context.Background()
	device := must.Get(fusec.Open(""))
	defer device.Close()
	queue := must.Get(device.NewQueue())
	program := must.Get(device.Build(ctx, fusec.Source{Text: source, Headers: map[string]string{"size.h": "#define SIZE 4"}}))
	totals := must.Get(fusec.Variable[int32](program, "totals"))
	must.Hold(totals, 1, 2, 3, 4)

	graph := device.NewGraph()
	first := must.Get(graph.Add(fusec.Launch(must.Get(program.Kernel("add")), fusec.Items(4), 10)))
	must.Get(graph.Add(fusec.Launch(must.Get(program.Kernel("twice")), fusec.Items(4)), first))
	fused := must.Get(graph.Finalize(ctx))
	must.Launch(fused, 1)
	must.Get(queue.Submit(fused))
	must.Get(queue.Submit(must.Get(graph.Finalize(ctx, fusec.Fuse(fusec.Never)))))
	must.Hold(totals, 64, 68, 72, 76)
	fmt.Println("ok")
}
