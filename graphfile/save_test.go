package graphfile_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
)

// get returns a function that gives v, or fails the test.
func get[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func kernelOf(t *testing.T, d *fusec.Device, src fusec.Source, name string) *fusec.Kernel {
	return get(get(d.Build(t.Context(), src))(t).Kernel(name))(t)
}

func upload[T any](t *testing.T, d *fusec.Device, name string, data []T, opts ...fusec.AllocOption) fusec.Ptr[T] {
	p := get(fusec.Alloc[T](d, len(data), append(opts, fusec.Named(name))...))(t)
	check(t, p.Write(t.Context(), data))
	return p
}

func inOrder(t *testing.T, d *fusec.Device, commands ...fusec.Command) *fusec.Graph {
	g := d.NewGraph()
	for _, c := range commands {
		get(g.Add(c, g.Leaves()...))(t)
	}
	return g
}

// results runs a graph, and returns what its buffers then hold, sorted since saving may rename them.
func results(t *testing.T, d *fusec.Device, g *fusec.Graph, opts ...fusec.Option) (contents [][]byte, r fusec.Report) {
	x := get(g.Finalize(t.Context(), append(opts, fusec.Strict())...))(t)
	check(t, get(get(d.NewQueue())(t).Submit(x))(t).Wait(t.Context()))
	for b, memory := range get(g.Parts())(t).Memory {
		if data := make([]byte, b.Size); !b.Internal {
			check(t, memory.Read(t.Context(), data))
			for _, r := range b.Scratch {
				clear(data[r[0]:r[1]])
			}
			contents = append(contents, data)
		}
	}
	slices.SortFunc(contents, bytes.Compare)
	return contents, x.Report()
}

// roundTrip saves a graph, moves the folder, loads the file, and requires the same results of both graphs.
// The file must have each of the wanted pieces of text.
func roundTrip(t *testing.T, d *fusec.Device, g *fusec.Graph, wanted ...string) (f *graphfile.File, before, after fusec.Report) {
	t.Helper()
	first, dir := t.TempDir(), filepath.Join(t.TempDir(), "bug report é")
	check(t, graphfile.Save(t.Context(), g, filepath.Join(first, "my graph.yaml")))
	check(t, os.CopyFS(dir, os.DirFS(first)))
	check(t, os.RemoveAll(first))
	text := string(get(os.ReadFile(filepath.Join(dir, "my graph.yaml")))(t))
	t.Log(text)
	check(t, validate(t, text))
	for _, piece := range wanted {
		if !strings.Contains(text, piece) {
			t.Errorf("the file lacks %q", piece)
		}
	}
	f = get(graphfile.Load(t.Context(), d, filepath.Join(dir, "my graph.yaml"), graphfile.Options{}))(t)
	check(t, f.Initialize(t.Context()))
	want, before := results(t, d, g, fusec.Fuse(fusec.Always))
	got, after := results(t, d, f.Graph, fusec.Fuse(fusec.Always))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%.64x\nwant\n%.64x", got, want)
	}
	return f, before, after
}

const addSource = `kernel void add(global const float *a, global float *b, float by) { b[get_global_id(0)] = a[get_global_id(0)] + by; }`

func TestSaveArguments(t *testing.T) {
	d := devicetest.Open(t)
	k := kernelOf(t, d, fusec.Source{Text: `
		typedef struct { char c; float f[2]; } pair; typedef union { uchar c; int i; } either;
		kernel void every(global float *out, constant float3 *in, global int *none, local float *tile,
		                pair p, either e, float2 v, float nan, ulong big, float loaded) {
			tile[get_local_id(0)] = in[get_global_id(0) - 1].z;
			barrier(CLK_LOCAL_MEM_FENCE);
			out[get_global_id(0)] = tile[1 - get_local_id(0)] + p.c + p.f[1] + e.i + v.y + big % 7 + loaded;
			if (get_global_id(0) == 1) { out[0] = nan; out[5] = v.x; }
		}`}, "every")
	out := upload(t, d, "null", []float32{0, 0, 0, 0, 0, 0, 0, 9})
	in := upload(t, d, "a/b + c", [][4]float32{{1, 2, 3, -1}, {4, 5, 6, -1}, {7, 8, 9, -1}, {10, 11, 12, -1}})
	roundTrip(t, d, inOrder(t, d, fusec.Launch(k, fusec.Range{Global: []int{4}, Local: []int{2}, Offset: []int{1}},
		out.Add(1), in, nil, fusec.Local(8), []float32{-3, 0.1, 2}, fusec.Raw{1, 1, 0, 0}, [2]float64{math.Copysign(0, -1), 1e6},
		math.Float32frombits(0x7fc00123), fusec.NewDynamic(uint64(math.MaxUint64)), fusec.Load(out.Add(7)))),
		`[null + 1, a_b_c, null, {local: 8}, [-3, 0.1, 2.0], {bytes: "01010000"}, [-0.0, 1e+06], {bytes: 2301c07f}, 18446744073709551615,`,
		"# every (save_test.go:", "init: my graph.a_b_c.npy")
}

func TestSaveTransfers(t *testing.T) {
	type triple struct{ A, B, C int32 }
	d := devicetest.Open(t)
	add := kernelOf(t, d, fusec.Source{Text: addSource}, "add")
	x, y := upload(t, d, "x", lo.RangeFrom[float32](1, 24)), upload(t, d, "X", make([]float32, 24))
	z, w := upload(t, d, "x", make([]triple, 4)), upload(t, d, "w", lo.RangeFrom[int16](1, 5))
	roundTrip(t, d, inOrder(t, d,
		fusec.Launch(add, fusec.Items(24), x, y, 0.5),
		fusec.Fill(x.Add(2), float32(math.Inf(-1)), 2),
		fusec.Copy(x.Add(4), y, 3),
		fusec.Fill(fusec.Cast[[2]uint16](x.Add(8)), [2]uint16{0xffff, 0xffff}, 1),
		fusec.Fill(z.Add(1), triple{1, 2, 3}, 2),
		fusec.Copy(z, fusec.Cast[triple](y), 1),
		fusec.Fill(w.Add(1), -2, 3),
		fusec.CopyBox(fusec.Box[float32]{Start: y.Add(1), Row: 6}, fusec.Box[float32]{Start: x.Add(12), Row: 4}, 2, 3, 1),
	), "queue: in-order", "{fill: x + 2, value: -inf, count: 2}", "{copy: X_2, to: x + 4, count: 3}")
}

func TestSaveEdges(t *testing.T) {
	d := devicetest.Open(t)
	add := kernelOf(t, d, fusec.Source{Text: addSource}, "add")
	x, y, z := upload(t, d, "x", []float32{1, 2}), upload(t, d, "y", []float32{0, 0}), upload(t, d, "z", []float32{0, 0})
	g, q := d.NewGraph(), get(d.NewQueue(fusec.OutOfOrder()))(t)
	late := get(g.Add(fusec.Launch(add, fusec.Items(2), y, y, 10)))(t)
	check(t, g.Edge(get(g.Add(fusec.Launch(add, fusec.Items(2), x, y, 1)))(t), late))
	// This barrier orders its own queue, and no other command.
	check(t, q.BeginRecording(g))
	for _, c := range []fusec.Command{fusec.Fill(z, 3, 2), fusec.Barrier(), fusec.Launch(add, fusec.Items(2), z, z, 4)} {
		get(q.Enqueue(c))(t)
	}
	q.EndRecording()
	get(g.Add(fusec.Fence()))(t)
	get(g.Add(fusec.Subgraph(inOrder(t, d, fusec.Launch(add, fusec.Items(2), y, x, 100), fusec.Copy(y, z, 1)))))(t)
	f, before, after := roundTrip(t, d, g, "queue: explicit", "{kind: barrier,", "{kind: fence,", "{kind: empty,")
	// A fence has an edge to or from every node, so those say nothing.
	edges := func(g *ir.Graph) (all [][]int) {
		check(t, g.Sort())
		for _, n := range g.Nodes {
			from := lo.Reject(n.After, func(m *ir.Node, _ int) bool { return m.Kind == ir.FenceNode })
			all = append(all, slices.Sorted(slices.Values(lo.Map(from, func(m *ir.Node, _ int) int { return slices.Index(g.Nodes, m) }))))
		}
		return all
	}
	if got, want := edges(f.Graph.IR()), edges(g.IR()); !reflect.DeepEqual(got, want) || after.Launches != before.Launches {
		t.Errorf("got the edges %v and %d launches, want %v and %d", got, after.Launches, want, before.Launches)
	}
}

func TestSavePromises(t *testing.T) {
	d := devicetest.Open(t)
	add := kernelOf(t, d, fusec.Source{Text: addSource}, "add")
	x, arena := upload(t, d, "x", []float32{1, 2}), upload(t, d, "arena", []float32{1, 2, 3, 4, 5, 6})
	kept := upload(t, d, "kept", []float32{7, 8}, fusec.Internal(), fusec.ItemScope())
	temporary, alloc := fusec.AllocNode[float32](d, 2, fusec.Named("temporary"))
	two := fusec.Items(2)
	g := inOrder(t, d, alloc, fusec.Launch(add, two, kept, temporary, 1), fusec.Launch(add, two, temporary, arena.Add(2), 2),
		fusec.Launch(add, two, arena.Add(2), x, 3), fusec.FreeNode(temporary))
	check(t, fusec.MarkInternal(g, arena.Add(2), 2))
	f, before, after := roundTrip(t, d, g, "internal_ranges: [[2, 2]]", "internal: true, scope: item", "count: 2, internal: true, no_init: true")
	if len(before.Internalized) < 2 || len(after.Internalized) != len(before.Internalized) {
		t.Errorf("%v were internalized, and are now %v", before.Internalized, after.Internalized)
	}
	loaded, _ := lo.Find(f.Buffers, func(b *graphfile.Buffer) bool { return b.Name == "arena" })
	if data := get(loaded.Read(t.Context()))(t); !bytes.Equal(data[8:16], make([]byte, 8)) || data[7] == 0 {
		t.Errorf("an internal range must read as zeros: %x", data)
	}
	// After a run, an internal buffer has no contents to save.
	check(t, graphfile.Save(t.Context(), g, filepath.Join(t.TempDir(), "again.yaml")))
}

func TestSavePrograms(t *testing.T) {
	d, include := devicetest.Open(t), t.TempDir()
	check(t, os.Mkdir(filepath.Join(include, "sub"), 0o700))
	check(t, os.WriteFile(filepath.Join(include, "sub", "far.h"), []byte("#include \"farther.h\"\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(include, "sub", "farther.h"), []byte("\t#define FAR 10 // é\r\n"), 0o600))
	first := kernelOf(t, d, fusec.Source{
		Text:    "#include \"sub/far.h\"\n#include \"near.h\"\nkernel void k(global int *x) { *x += FAR + NEAR + sizeof TEXT; }",
		Options: `'-DTEXT="${n} \n"' -I ` + include, Headers: map[string]string{"near.h": "#define NEAR 100"},
	}, "k")
	second := kernelOf(t, d, fusec.Source{Text: "global int total = 5, by = 1; kernel void k(global int *x) { *x += total += by; }"}, "k")
	total := get(fusec.Variable[int32](second.Program(), "total"))(t)
	check(t, total.Write(t.Context(), []int32{0}))
	x := upload(t, d, "x", []int32{1, 0})
	roundTrip(t, d, inOrder(t, d, fusec.Launch(first, fusec.Items(1), x), fusec.Launch(second, fusec.Items(1), x), fusec.Copy(x.Add(1), total, 1)),
		"sub/farther.h:", "near.h:", "kernel: source_2.k", "init: 0, variable: source_2.total")
}

func TestSaveWhatWasLoaded(t *testing.T) {
	for _, name := range []string{
		"basic/queue-barriers", "basic/special-scalars", "groups/structs-and-vectors", "rules/after", "rules/load-then-overwrite",
		"control/branches", "control/nested", "control/no-trips",
	} {
		t.Run(name, func(t *testing.T) {
			d := devicetest.Open(t)
			f := get(graphfile.Load(t.Context(), d, "../testdata/cases/"+name+".yaml", graphfile.Options{}))(t)
			check(t, f.Initialize(t.Context()))
			if _, before, after := roundTrip(t, d, f.Graph); after.Launches != before.Launches {
				t.Errorf("%d launches became %d", before.Launches, after.Launches)
			}
		})
	}
}

func TestSaveBodiesWithEdges(t *testing.T) {
	d := devicetest.Open(t)
	add := kernelOf(t, d, fusec.Source{Text: addSource}, "add")
	x, y := upload(t, d, "x", []float32{1, 2}), upload(t, d, "y", []float32{0, 3})
	body := d.NewGraph()
	get(body.Add(fusec.Launch(add, fusec.Items(2), x, x, 1)))(t)
	get(body.Add(fusec.Launch(add, fusec.Items(1), y.Add(1), y.Add(1), -1)))(t)
	bits := fusec.Cast[int32](y).Add(1)
	roundTrip(t, d, inOrder(t, d, fusec.While(bits, math.MaxInt, body), fusec.If(bits, nil, body)), "queue: explicit", "while: y + 1", "type: uint", "else:")
}

func TestSaveNamesWhatAFileCannotHold(t *testing.T) {
	d := devicetest.Open(t)
	x := upload(t, d, "x", []uint64{1})
	look := kernelOf(t, d, fusec.Source{Text: "kernel void look(read_only image2d_t picture) {}"}, "look")
	cases := map[string]fusec.Command{
		"what the host does: host task (save_test.go:": fusec.HostTask(func(context.Context) error { return nil }),
		"what the host does: download (save_test.go:":  fusec.Download(make([]uint64, 1), x),
		"an event from outside the graph: wait (save_": fusec.Empty().After(get(get(d.NewQueue())(t).Enqueue(fusec.Fill(x, 2, 1)))(t)),
		"the image2d_t picture of look (save_test.go:": fusec.Launch(look, fusec.Items(1), get(d.NewImage(fusec.Float, 4, 2, 2, 1))(t)),
	}
	if d.Info().SVM {
		address := get(upload(t, d, "target", []int32{1, 2}, fusec.Shared()).Add(1).Address())(t)
		cases["the address of target, which is in links"] = fusec.Copy(x, upload(t, d, "links", []uint64{address}), 1)
	}
	for want, c := range cases {
		dir := t.TempDir()
		err := graphfile.Save(t.Context(), inOrder(t, d, fusec.Fill(x, 3, 1), c), filepath.Join(dir, "g.yaml"))
		if left := get(os.ReadDir(dir))(t); !errors.Is(err, fusec.ErrInvalid) || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and the files %v, want %q and none", err, left, want)
		}
	}
}
