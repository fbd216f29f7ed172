package fusec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/ir"
)

func (r *rig) build(text string) *fusec.Program {
	r.Helper()
	return get(r.device.Build(r.Context(), fusec.Source{Text: text}))(r)
}

func TestSharedMemory(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		in, out := get(fusec.Alloc[float32](r.device, n+1, fusec.Host()))(r).Add(1), get(fusec.Alloc[float32](r.device, n, fusec.Shared()))(r)
		r.ok(in.Map(r.Context(), n, func(x []float32) { copy(x, values(func(i float32) float32 { return i })) }))
		r.launches(r.run(r.record(r.axpb(in, r.t, 2, 0), r.axpb(r.t, out, 3, 1)), mode), pick(1, 2))
		r.ok(out.Map(r.Context(), n, func(y []float32) {
			if !slices.Equal(y, values(sixTimesPlusOne)) {
				r.Errorf("got %v", y[:4])
			}
		}))
		r.fails(second(r.x.Address()), fusec.ErrInvalid, "has no address")
	})
}

func TestAKernelMayFillLocalMemory(t *testing.T) {
	const source = `kernel void fill(global const float *x, global float *y) {
		local float own[%d] __attribute__((aligned(%d)));
		int l = get_local_id(0), top = sizeof own / sizeof *own - 1;
		own[top - l] = x[get_global_id(0)];
		barrier(CLK_LOCAL_MEM_FENCE);
		y[get_global_id(0)] = 6 * own[top - (int)x[l]] + 1;
	}`
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		all := int(r.device.Info().LocalBytes)
		for _, align := range []int{4, 16, 128} {
			k := get(r.build(fmt.Sprintf(source, all/4, align)).Kernel("fill"))(r)
			report := r.run(r.record(fusec.Fill(r.y, 0, n), fusec.Launch(k, fusec.Items(n).In(8), r.x, r.y)), mode)
			r.expect(r.y, sixTimesPlusOne)
			if i := slices.IndexFunc(report.Remarks, func(m ir.Remark) bool { return m.Code == "rejected" }); i >= 0 {
				r.Error(report.Remarks[i].Message)
			}
		}
	})
}

// A driver may keep a few bytes for itself, so the last sizes may be refused; but then before anything runs.
func TestALocalArgumentRunsOrIsRefusedAtOnce(t *testing.T) {
	r := newRig(t)
	all := int(r.device.Info().LocalBytes)
	for _, size := range []int{all - 16, all - 4, all, all + 4} {
		done, err := r.queue.Enqueue(fusec.Launch(r.kernel("staged"), fusec.Items(1), r.y, fusec.Local(size)))
		if size > all || size > all-16 && err != nil {
			r.fails(err, fusec.ErrInvalid, "bytes of local memory")
			continue
		}
		r.ok(err)
		r.ok(done.Wait(t.Context()))
	}
}

func TestPointersInMemory(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		follow := r.build(`kernel void follow(global const ulong *table, global float *y) {
			y[get_global_id(0)] = ((global const float *)table[0])[get_global_id(0)]; }`).Kernels()[0]
		hidden, table := get(fusec.Alloc[float32](r.device, n+1, fusec.Shared(), fusec.Internal()))(r).Add(1), get(fusec.Alloc[uint64](r.device, 1))(r)
		r.ok(table.Write(r.Context(), []uint64{get(hidden.Address())(r)}))
		r.launches(r.run(r.record(r.axpb(r.x, hidden, 6, 1), fusec.Launch(follow, fusec.Items(n), table, r.y), fusec.Fill(hidden, 0, n)), mode), 3)
		r.expect(r.y, sixTimesPlusOne)
		hidden.Free()
	})
}

func TestInternalForOneGraph(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		arena := get(fusec.Alloc[float32](r.device, 2*n+1, fusec.Named("arena")))(r)
		t, y := arena.Add(1), arena.Add(n+1)
		g := r.record(r.axpb(r.x, t, 2, 0), r.axpb(t, y, 3, 1))
		r.ok(fusec.MarkInternal(g, t, n))
		r.fails(fusec.MarkInternal(g, arena, 2), fusec.ErrInvalid, "overlaps")
		if got := r.run(g, mode).Internalized; len(got) != pick(1, 0) || len(got) > 0 && got[0].Name != "arena[4:2404]" {
			r.Errorf("internalized %v", got)
		}
		r.expect(y, sixTimesPlusOne)
		r.expect(t, func(i float32) float32 { return float32(pick(0, 2)) * i })

		// A range that passes between launches, or that an access straddles, keeps its memory.
		for _, start := range []int{0, 1} {
			g = r.record(r.axpb(r.x, r.t, 4, 0), r.axpb(r.t, t, 1, 0), fusec.Fence(), r.axpb(t, r.t, 1, 0), r.axpb(r.t, y, 1, 1))
			r.ok(fusec.MarkInternal(g, t.Add(start), n-start))
			if got := r.run(g, mode).Internalized; len(got) != pick(1, 0) {
				r.Errorf("internalized %v", got)
			}
			r.expect(y, func(i float32) float32 { return 4*i + 1 })
		}

		whole := r.record(r.axpb(r.x, r.y, 2, 0), r.axpb(r.y, y, 3, 1))
		r.ok(fusec.MarkInternal(whole, r.y, n))
		r.run(whole, mode)
		r.fails(r.y.Read(r.Context(), nil), fusec.ErrInvalid, "is internal")
		r.run(r.pair(), mode)
		r.expect(r.y, sixTimesPlusOne)
	})
}

func TestMemoryThatNodesAllocate(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		// Each step reads one temporary and writes the next, so two pools serve four of them.
		steps := func(between fusec.Command) (commands []fusec.Command, last fusec.Ptr[float32]) {
			last = r.x
			for i := range 5 {
				next, allocate := fusec.AllocNode[float32](r.device, n)
				commands = append(commands, allocate, r.axpb(last, next, 1, 1), between)
				if i > 0 {
					commands = append(commands, fusec.FreeNode(last))
				}
				last = next
			}
			return commands, last
		}
		task, release := r.held()
		release()
		for i, between := range []fusec.Command{fusec.Empty(), fusec.Fence(), task} {
			commands, result := steps(between)
			before, x := r.device.Allocated(), r.finalize(r.record(commands...), mode)
			if want := int64(4 * n * pick(2+2*min(i, 1), 4)); x.DeviceBytes() != want || r.device.Allocated() != before+want-4*n {
				r.Errorf("case %d: it needs %d bytes, not %d", i, x.DeviceBytes(), want)
			}
			r.fails(result.Read(r.Context(), nil), fusec.ErrInvalid, "does not exist until")
			r.submit(x)
			r.ok(r.submit(x).Wait(r.Context()))
			r.ok(x.Close())
			r.expect(result, func(i float32) float32 { return i + 5 })
			r.run(r.record(r.axpb(result, r.y, 1, 0)), mode)
			r.expect(r.y, func(i float32) float32 { return i + 5 })
			result.Free()
		}
		commands, result := steps(fusec.Empty())
		for _, c := range commands {
			get(r.queue.Enqueue(c))(r)
		}
		r.expect(result, func(i float32) float32 { return i + 5 })
		r.fails(second(r.queue.Enqueue(commands[len(commands)-1])), fusec.ErrClosed, "freed")
	})
}

func TestBranchesThatMayOverlapShareNoMemory(t *testing.T) {
	r := newRig(t)
	g, other := r.device.NewGraph(), get(fusec.Alloc[float32](r.device, n))(t)
	task, release := r.held()
	release()
	for i, y := range []fusec.Ptr[float32]{r.y, other} {
		p, allocate := fusec.AllocNode[float32](r.device, n)
		get(g.Add(fusec.Subgraph(r.record(allocate, r.axpb(r.x, p, 1, i), task, r.axpb(p, y, 1, 0), fusec.FreeNode(p)))))(t)
	}
	x := r.finalize(g)
	r.submit(x)
	if x.DeviceBytes() != 5*4*n {
		t.Errorf("it needs %d bytes", x.DeviceBytes())
	}
	r.expect(r.y, func(i float32) float32 { return i })
	r.expect(other, func(i float32) float32 { return i + 1 })
}

func TestFaultsInLifetimes(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		p, allocate := fusec.AllocNode[float32](r.device, n, fusec.Named("p"))
		use, free := fusec.Fill(p, 1, n), fusec.FreeNode(p)
		finalize := func(commands ...fusec.Command) error {
			return second(r.record(commands...).Finalize(r.Context(), mode))
		}
		r.failsAt(finalize(use, allocate), 0, "not ordered after the node that allocates")
		r.failsAt(finalize(allocate, free, use), 2, "not ordered before the node that frees")
		r.failsAt(finalize(allocate, free, free), 2, "second such node")
		r.failsAt(finalize(allocate, allocate), 1, "second such node")
		r.failsAt(finalize(free), 0, "not allocated in this graph")
		r.failsAt(finalize(use), 0, "does not exist until")
		r.failsAt(second(r.queue.Enqueue(fusec.FreeNode(r.x))), -1, "only memory that a node allocates")
		_, huge := fusec.AllocNode[float32](r.device, 1<<44)
		r.fails(finalize(huge), fusec.ErrInvalid, "and can allocate")

		task, release := r.held()
		run := r.submit(r.finalize(r.record(allocate, task, use), mode))
		r.fails(p.Read(r.Context(), nil), fusec.ErrInvalid, "in use by the run")
		release()
		r.ok(run.Wait(r.Context()))
		r.expect(p, func(float32) float32 { return 1 })
	})
}

func TestImagesAndSamplers(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		program := r.build(`kernel void paint(write_only image2d_t image, global const float *x) { write_imagef(image, (int2)(get_global_id(0), 0), x[get_global_id(0)]); }
			kernel void look(read_only image2d_t image, sampler_t s, global float *y) { y[get_global_id(0)] = read_imagef(image, s, (int2)(get_global_id(0), 5)).x; }`)
		image, sampler := get(r.device.NewImage(fusec.Float, 4, n-1, 1, 1))(r), get(r.device.NewSampler(fusec.ClampToEdge, false, false))(r)
		paint, look := get(program.Kernel("paint"))(r), get(program.Kernel("look"))(r)
		pixels := make([][4]float32, n-1)
		r.ok(fusec.WriteImage(r.Context(), image, pixels))
		g := r.record(fusec.Subgraph(r.pair()), fusec.Launch(paint, fusec.Items(n-1), image, r.y.Add(1)), fusec.Launch(look, fusec.Items(n), image, sampler, r.x))
		r.launches(r.run(g, mode), pick(3, 4))
		r.expect(r.x, func(i float32) float32 { return 6*min(i+1, n-1) + 1 })
		r.ok(fusec.ReadImage(r.Context(), image, pixels))
		if pixels[1][3] != 13 {
			r.Errorf("got %v", pixels[1])
		}
		r.fails(fusec.ReadImage(r.Context(), image, pixels[1:]), fusec.ErrInvalid, "as many")
		r.fails(second(r.queue.Enqueue(fusec.Launch(look, fusec.Items(1), r.x, sampler, r.x))), fusec.ErrInvalid, "needs an image")
		image.Free()
	})
}

func TestProgramScopeVariables(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		program := r.build(`typedef struct { char tag; float scale; } settings;
			global settings current = {1, 3}; global float table[600];
			kernel void keep(global const float *x, settings given) { table[get_global_id(0)] = given.scale * x[get_global_id(0)]; }
			kernel __attribute__((reqd_work_group_size(3, 1, 1))) void use(global float *y) {
				y[get_global_id(0)] = current.scale * table[get_global_id(0)] + current.tag + get_local_size(0) - 3; }`)
		g := r.record(fusec.Launch(program.Kernels()[0], fusec.Items(n), r.x, []int{0, 2}), fusec.Launch(program.Kernels()[1], fusec.Items(n), r.y))
		r.launches(r.run(g, mode), pick(1, 2))
		r.expect(r.y, sixTimesPlusOne)
		r.expect(get(fusec.Variable[float32](program, "table"))(r), func(i float32) float32 { return 2 * i })
		if sizes := program.Variables(); len(sizes) != 2 || sizes["current"] != 8 {
			r.Errorf("got %v", sizes)
		}
		r.fails(second(fusec.Variable[float32](program, "tabel")), fusec.ErrInvalid, `did you mean "table"`)
		r.fails(second(r.device.Build(r.Context(), fusec.Source{Text: `global int v; kernel void k(image2d_t i) { v++; }`})), fusec.ErrInvalid, "must be readable")
	})
}

func TestHeadersAndLog(t *testing.T) {
	r := newRig(t)
	src := fusec.Source{Text: "#include \"a/b.h\"\n#warning take care\nkernel void k(global float *y) { y[get_global_id(0)] = SEVEN; }", Headers: map[string]string{"a/b.h": "#define SEVEN 7"}}
	program := get(r.device.Build(t.Context(), src))(t)
	r.launches(r.run(r.record(fusec.Launch(program.Kernels()[0], fusec.Items(n), r.t), r.axpb(r.t, r.y, 1, 0))), 1)
	r.expect(r.y, func(float32) float32 { return 7 })
	if !strings.Contains(strings.ToLower(program.Log()), "warning") {
		t.Errorf("the log is %q", program.Log())
	}
	src.Headers["../b.h"] = ""
	r.fails(second(r.device.Build(t.Context(), src)), fusec.ErrInvalid, "not a plain relative path")
}

// The other OpenCL code here is a second Device on the same context.
func TestAdoptedHandles(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		guest := &rig{T: r.T, device: get(fusec.AdoptContext(r.device.Handles()))(r)}
		guest.program, guest.queue = guest.build(source), get(guest.device.AdoptQueue(r.queue.Handle()))(r)
		adopt := func(p fusec.Ptr[float32]) fusec.Ptr[float32] {
			handle, _, err := p.Handle()
			r.ok(err)
			return get(fusec.AdoptMemory[float32](guest.device, handle))(r)
		}
		guest.x, guest.y, guest.t = adopt(r.x), adopt(r.y), get(fusec.Alloc[float32](guest.device, n, fusec.Internal()))(r)
		if adopt(r.x) != guest.x || guest.x.Len() != n {
			r.Error("one cl_mem must be one allocation")
		}
		task, release := r.held()
		outside := get(guest.device.AdoptEvent(get(r.device.EventHandle(get(r.queue.Enqueue(task))(r)))(r)))(r)
		run := guest.submit(guest.finalize(guest.pair(), mode), outside)
		r.pending(run)
		release()
		r.ok(get(r.device.AdoptEvent(get(guest.device.EventHandle(run))(r)))(r).Wait(r.Context()))
		r.ok(guest.device.Close())
		r.expect(r.y, sixTimesPlusOne) // the owner's objects are still there

		stranger := newRig(r.T)
		handle, _, _ := stranger.x.Handle()
		r.fails(second(fusec.AdoptMemory[byte](r.device, handle)), fusec.ErrInvalid, "another context")
		r.fails(second(r.device.AdoptQueue(stranger.queue.Handle())), fusec.ErrInvalid, "another context")
	})
}
