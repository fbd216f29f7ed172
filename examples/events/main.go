// Events joins two graphs by the event of a node, and holds one back with a dynamic event.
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
	y, other := must.Get(fusec.Alloc[float32](device, 4)), must.Get(device.NewQueue())

	var start fusec.DynamicEvent
	producing := device.NewGraph()
	produce := must.Get(producing.Add(fusec.Launch(axpb, all, x, x, 2, 0).After(start.Event())))
	producer := must.Get(producing.Finalize(ctx, fusec.Observe(produce)))

	consuming := device.NewGraph()
	must.Get(consuming.Add(fusec.Launch(axpb, all, x, y, 1, 1).After(must.Get(producer.NodeEvent(produce)))))
	consumer := must.Get(consuming.Finalize(ctx))

	ready := make(chan []float32)
	must.Do(start.Set(must.Get(other.Enqueue(fusec.HostTask(func(ctx context.Context) error { return x.Write(ctx, <-ready) })))))
	must.Get(other.Submit(producer))
	must.Get(queue.Submit(consumer))
	ready <- []float32{10, 20, 30, 40} // neither Submit has waited for this
	must.Hold(y, 21, 41, 61, 81)
	fmt.Println("ok")
}
