package random

import (
	"slices"

	"github.com/fusec/fusec"
)

const conditions = `kernel void count_down(global int *left) { *left -= 1; }
kernel void low_bit(global const uchar *from, global int *flag) { *flag = *from & 1; }
`

// deepest bounds the nesting of loops and branches.
const deepest = 2

// control draws a loop of a few trips, or a branch on a bit of some memory, with what sets its condition.
func (g *graph) control() fusec.Command {
	g.controlled = true
	flag, err := fusec.Alloc[int32](g.library.device, 1, fusec.Internal())
	g.must(err)
	g.t.Cleanup(flag.Free)
	single := func(name string, args ...any) fusec.Command {
		k, err := g.library.program.Kernel(name)
		g.must(err)
		return fusec.Launch(k, fusec.Items(1), args...)
	}
	if g.chance(2, "branch") {
		from := g.place("float", true)
		g.enqueue(single("low_bit", g.pointer(from), flag))
		g.t.Logf("if the low bit of %v", from)
		then := g.body(single("count_down", flag))
		g.t.Log("else")
		return fusec.If(flag, then, g.body(fusec.Fill(flag, 1, 1)))
	}
	trips := among(g, "trips", 2, 3, 0, 1, 5)
	g.enqueue(fusec.Fill(flag, int32(trips), 1))
	g.t.Logf("a loop of %d trips", trips)
	return fusec.While(flag, trips+among(g, "spare trips", 0, 9), g.body(single("count_down", flag)))
}

// body draws a few commands, and puts a given one among them. What they allocate, it frees.
func (g *graph) body(given fusec.Command) *fusec.Graph {
	outer, body, known := g.queue.Recording(), g.library.device.NewGraph(), len(g.buffers)
	g.queue.EndRecording()
	g.must(g.queue.BeginRecording(body))
	g.depth++
	count := among(g, "commands in the body", 2, 3, 1, 4)
	at := among(g, "place of the condition", count, 0, count/2)
	g.commands(at)
	g.enqueue(given)
	g.commands(count - at)
	g.depth--
	for _, b := range slices.Clone(g.buffers[known:]) {
		if b.first == nil {
			g.enqueue(fusec.FreeNode(b.memory))
			g.forget(b)
		}
	}
	g.t.Log("end")
	g.queue.EndRecording()
	// A new recording forgets the order of the last, so a barrier of the graph's own stands for that.
	_, err := outer.Add(fusec.Barrier())
	g.must(err)
	g.must(g.queue.BeginRecording(outer))
	return body
}

func (g *graph) forget(b *buffer) {
	g.buffers = slices.DeleteFunc(g.buffers, func(other *buffer) bool { return other == b })
	g.written = slices.DeleteFunc(g.written, func(p place) bool { return p.buffer == b })
	g.last, g.optional = call{}, place{}
}
