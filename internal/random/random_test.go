package random

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"pgregory.net/rapid"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the first library of kernels")
	libraries = flag.Int("libraries", 1, "how many libraries to draw graphs from")
	graphs    = flag.Int("graphs", 24, "how many graphs to draw from each library")
	controls  = flag.Int("controls", 14, "draw a loop or a branch for one command in so many")
	resized   = flag.Int("resized", 6, "change the sizes of one graph in so many")

	solverLibraries = flag.Int("solver-libraries", 1, "how many libraries to draw solvers from")
	solvers         = flag.Int("solvers", 8, "how many solvers to draw from each library")
	chains          = flag.Int("chains", 3, "how many chains of tiled stencils to draw, and how many of marching ones")
)

const librarySize = 24

// A library is a program of random kernels. Many graphs share one, since a driver takes long to build it.
type library struct {
	device  *fusec.Device
	program *fusec.Program
	kernels []kernel
}

type tally struct {
	graphs, fused, whole, commands, launches, internalized, controlled, resized, ranged int
	changedBy                                                                           map[string]int
	// slowest is the most CPU time that one run of the passes took.
	slowest time.Duration
}

func TestRandomGraphs(t *testing.T) {
	for _, p := range patterns {
		if !usable()[p.name] {
			t.Log("not drawn, since the driver fails on it: ", p.name)
		}
	}
	total := tally{changedBy: map[string]int{}}
	for n := range uint64(*libraries) {
		t.Run(fmt.Sprint("seed", *seed+n), func(t *testing.T) {
			lib := newLibrary(t, *seed+n)
			draw(t, *seed+n, *graphs, func(t *rapid.T) { (&graph{t: t, library: lib}).check(&total) })
		})
		fmt.Printf("%d graphs: %d had a fusion, %d became one launch; %d commands in %d launches; %d buffers internalized; "+
			"%d recomputed, %d coarsened, %d serialized; %d with a loop or a branch, %d rotated; "+
			"%d with sizes that change, %d planned for a range; longest planning %.3f s of CPU; failed: %t\n",
			total.graphs, total.fused, total.whole, total.commands, total.launches, total.internalized,
			total.changedBy["recompute"], total.changedBy["coarsen"], total.changedBy["serialize"], total.controlled, total.changedBy["rotate"],
			total.resized, total.ranged, total.slowest.Seconds(), t.Failed())
	}
	if 2*total.fused < total.graphs || 20*total.changedBy["recompute"] < total.graphs-total.resized { // whose passes are not observed
		t.Error("too few graphs fused for the run to show much")
	}
}

// givenSeed is that of a graph that failed, to start from.
var givenSeed = sync.OnceValue(func() uint64 {
	given, _ := strconv.ParseUint(flag.Lookup("rapid.seed").Value.String(), 10, 64)
	return given
})

// draw checks some graphs of the library with a seed.
func draw(t *testing.T, seed uint64, count int, check func(*rapid.T)) {
	for name, value := range map[string]any{"rapid.seed": cmp.Or(givenSeed(), seed<<32), "rapid.checks": count, "rapid.nofailfile": true} {
		if err := flag.Set(name, fmt.Sprint(value)); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, check)
}

func TestRandomGraphsHaveNoRace(t *testing.T) {
	devicetest.UnderOclgrind(t, "TestRandomGraphs", fmt.Sprint("-seed=", *seed+1000), fmt.Sprint("-libraries=", *libraries), fmt.Sprint("-graphs=", *graphs))
}

func newLibrary(t *testing.T, seed uint64) *library {
	lib, random, source := &library{device: devicetest.Open(t)}, rand.New(rand.NewPCG(seed, 0)), optional+conditions
	chosen := lo.Filter(patterns, func(p pattern, _ int) bool { return random.IntN(3) > 0 && usable()[p.name] })
	t.Log("patterns: ", lo.Map(chosen, func(p pattern, _ int) string { return p.name + ";" }))
	hasDouble := slices.Contains(lib.device.Info().Extensions, "cl_khr_fp64")
	for len(lib.kernels) < librarySize {
		k := newKernel(random, fmt.Sprint("k", len(lib.kernels)), chosen)
		if hasDouble || !slices.Contains(k.types[:], "double") {
			lib.kernels, source = append(lib.kernels, k), source+k.source
		}
	}
	if random.IntN(2) == 0 { // as a C host may leave it
		source += "\x00"
	}
	var err error
	lib.program, err = lib.device.Build(t.Context(), sourceWith(chosen, source))
	if err != nil {
		t.Fatal(err, source)
	}
	for _, k := range lib.program.Kernels() {
		if reason := k.IR().Opaque; reason != "" {
			t.Fatalf("%s is not readable: %s", k.Name(), reason)
		}
	}
	return lib
}

func (g *graph) check(total *tally) {
	defer func() {
		for _, b := range g.buffers {
			b.memory.Free()
		}
	}()
	recorded := g.record()
	defer g.queue.Close()

	// The passes run in a hook, so that they can be told of a GPU on which even a small launch is coarsened.
	// A CPU stays one as well, since PoCL's compiler fails on some barriers that are under a condition.
	target, report := g.library.device.Info().Target, passes.Report{}
	if g.chance(2, "coarsen") {
		target.GPU, target.ComputeUnits = true, 0
	}
	choice := passes.Choice{Depth: among(g, "depth", 0, 0, 0, 1, -1), Lanes: among[int64](g, "lanes", 0, 0, 0, 2), Rows: among[int64](g, "height", 0, 0, 2, 3)}
	var changedBy []string
	var before string
	var observing time.Duration
	observe := func(pass string, _ time.Duration, graph *ir.Graph) {
		start := processorTime()
		now := graph.String()
		if now != before {
			changedBy = append(changedBy, pass)
		}
		before, observing = now, observing+processorTime()-start
	}
	mode := lo.Ternary(g.controlled, fusec.Always, fusec.Never) // an unfused loop has no guards
	hook := fusec.BeforePasses(func(graph *ir.Graph) (err error) {
		start := processorTime() - observing
		report, err = passes.Run(g.t.Context(), graph, passes.Options{Target: target, Mode: passes.Always, Choice: choice, Observe: observe})
		total.slowest = max(total.slowest, processorTime()-observing-start)
		for _, n := range graph.Nodes {
			n.Alone = n.Alone || g.controlled
		}
		return err
	})
	if g.sizes != nil { // beside a hook, each size gets a plan of its own
		mode, hook = fusec.Always, nil
	}
	fused, err := recorded.Finalize(g.t.Context(), fusec.Strict(), fusec.Fuse(mode), hook)
	g.must(err)
	defer fused.Close()
	g.t.Log(fused.Source())
	unfused, err := recorded.Finalize(g.t.Context(), fusec.Strict(), fusec.Fuse(fusec.Never))
	g.must(err)
	// It is left open, which keeps the library's variants built for the graphs that follow.

	got, want := g.results(fused), g.results(unfused)
	if g.changes != nil || g.sizes != nil {
		g.t.Log("after the update: ", fused.Source())
	}
	if g.sizes != nil {
		report = fused.Report()
		total.resized++
		total.ranged += lo.Ternary(g.ranged, 1, 0)
	}
	for name := range want {
		if !bytes.Equal(got[name], want[name]) {
			at := 0
			for got[name][at] == want[name][at] {
				at++
			}
			g.t.Fatalf("%s differs from byte %d on: %.8x fused, %.8x unfused", name, at, got[name][at:], want[name][at:])
		}
	}
	if i := slices.IndexFunc(report.Remarks, func(r ir.Remark) bool { return r.Warning || r.Code == "local-race" }); i >= 0 {
		g.t.Fatal("a race-free graph got a warning: ", report.Remarks[i].Message)
	}
	total.graphs, total.commands, total.launches = total.graphs+1, total.commands+report.Commands, total.launches+report.Launches
	if g.controlled {
		total.controlled++
	}
	total.internalized += len(report.Internalized)
	if report.Launches < report.Commands {
		total.fused++
	}
	for _, pass := range lo.Uniq(changedBy) {
		total.changedBy[pass]++
	}
	if report.Launches <= 1 {
		total.whole++
	}
}

// results returns the buffers that are not internal, after each of two runs, or more if sizes change.
func (g *graph) results(x *fusec.Executable) map[string][]byte {
	results := map[string][]byte{}
	for _, b := range g.buffers {
		if b.first != nil {
			g.must(b.memory.Write(g.t.Context(), b.first))
		}
	}
	for run := 1; run <= max(2, 1+len(g.resizes)); run++ {
		if changes := g.changesBefore(run); changes != nil {
			// The changed graph may read what the first run left in internal memory, which nobody may rely on.
			for _, b := range g.buffers {
				if b.internal && b.first != nil {
					g.must(b.memory.Write(g.t.Context(), b.first))
				}
			}
			g.must(x.Update(g.t.Context(), changes...))
			g.ranged = g.ranged || slices.ContainsFunc(x.Report().Remarks, func(r ir.Remark) bool { return r.Code == "size-range" })
		}
		_, err := g.queue.Submit(x)
		g.must(err)
		g.must(g.queue.Wait(g.t.Context()))
		for _, b := range g.buffers {
			if data := make([]byte, len(b.first)); !b.internal {
				g.must(b.memory.Read(g.t.Context(), data))
				results[fmt.Sprintf("after run %d, %s", run, b.name)] = data
			}
		}
	}
	return results
}
