package random

import "github.com/fusec/fusec"

// optional writes only if it is given a pointer. Its scalar may be loaded from what it writes.
const optional = `kernel void optional(global float *out, float first, int count) {
  int i = get_global_id(0);
  if (out && i < count) out[i] = tame(first + i % 7 + 1);
}
`

// optionalLaunch draws a launch whose output is null in one of the two runs, and which loads a scalar from there.
func (g *graph) optionalLaunch() fusec.Command {
	out := g.place("float", true)
	memory := fusec.Cast[float32](g.pointer(out))
	first, second := fusec.Ptr[float32]{}, memory
	becomesNull := g.chance(2, "becomes null")
	if becomesNull {
		first, second = second, first
	}
	at := among(g, "loaded", 0, 1, g.n-1)
	g.t.Logf("optional writes %v, and loads its element %d; null in the second run, and not the first: %t", out, at, becomesNull)
	g.optional = out
	d := fusec.NewDynamic(first)
	g.changes, g.written = append(g.changes, d.To(second)), append(g.written, out)
	code, err := g.library.program.Kernel("optional")
	g.must(err)
	return fusec.Launch(code, fusec.Items(g.n).In(g.g), d, fusec.Load(memory.Add(at)), g.n)
}

// scalar returns a launch's alpha, which now and then is loaded from what a launch with an optional output wrote.
func (g *graph) scalar(alpha float64) any {
	if g.optional.buffer == nil || !g.chance(2, "load") {
		return changing(g, "alpha", alpha, 2)
	}
	g.t.Logf("alpha of that launch is loaded from %v", g.optional)
	return fusec.Load(fusec.Cast[float32](g.pointer(g.optional)))
}
