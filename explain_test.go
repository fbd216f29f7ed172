package fusec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/ir"
)

func (r *rig) explain(g *fusec.Graph, opts ...fusec.Option) *explain.Report {
	return get(get(g.Finalize(r.Context(), opts...))(r).Explain(r.Context()))(r)
}

func TestExplainCountsBytesEvenFromTheCache(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	r := newRig(t)
	g := r.record(r.axpb(r.x, r.t, 2, 0), fusec.Barrier(), r.axpb(r.t, r.y, 3, 1))
	for range 2 {
		e := r.explain(g)
		if e.BytesBefore != 4*4*n || e.BytesAfter != 2*4*n || e.BarriersRemoved != 1 || e.IfInternal != nil || len(e.Groups) != 1 {
			t.Fatal(e)
		}
		if g := e.Groups[0]; !slices.Equal(g.Commands, []int{0, 2}) || !slices.Equal(g.Internalized, []string{"t"}) || !strings.Contains(g.Code, "fusec_axpb") {
			t.Errorf("the group is %+v", g)
		}
		if c := e.Recorded[2]; !slices.Equal(c.After, []int{0}) || len(c.Source) != 1 || c.Source[0].Line != 3 {
			t.Errorf("the second kernel is %+v", c)
		}
		if first, last := e.Passes[0].IR(), e.Passes[len(e.Passes)-1].IR(); strings.Count(first, "\nnode") != 3 || strings.Count(last, "\nnode") != 1 {
			t.Errorf("the passes go from\n%s\nto\n%s", first, last)
		}
	}
	if e := r.explain(g, fusec.Fuse(fusec.Never)); e.BytesAfter != 4*4*n || e.Launches != 2 || e.Groups[0].Code != "" {
		t.Error(e)
	}
}

func TestExplainTriesBuffersAsInternal(t *testing.T) {
	r := newRig(t)
	named := func(name string) fusec.Ptr[float32] {
		return get(fusec.Alloc[float32](r.device, n, fusec.Named(name)))(t)
	}
	passing, fenced, state := named("passing"), named("fenced"), named("state")
	g := r.record(
		r.axpb(r.x, passing, 2, 0), r.axpb(passing, fenced, 2, 0), fusec.Fence(),
		r.axpb(state, state, 2, 0), r.axpb(state, r.y, 2, 0), r.axpb(fenced, r.x, 2, 0),
	)
	e := r.explain(g)
	if e.IfInternal == nil || !slices.Equal(e.IfInternal.Buffers, []string{"passing"}) || e.IfInternal.Bytes != e.BytesAfter-4*n {
		t.Fatal(e)
	}
	if e := r.explain(g); len(e.Internalized) > 0 {
		t.Errorf("the trial has marked %v for good", e.Internalized)
	}
}

func TestExplainQuotesEachProgramsOwnLine(t *testing.T) {
	r := newRig(t)
	launch := func(src fusec.Source, from, to fusec.Ptr[float32]) fusec.Command {
		return fusec.Launch(get(r.device.Build(t.Context(), src))(t).Kernels()[0], fusec.Items(n), from, to)
	}
	const (
		put  = "kernel void put(global float *a, global float *b) { b[get_global_id(0)] = a[0]; }"
		take = "kernel void take(global float *a, global float *b) { b[get_global_id(0)] = a[(int)b[get_global_id(0)]]; }"
	)
	for _, second := range []fusec.Source{{Text: take}, {Text: `#include "take.h"`, Headers: map[string]string{"take.h": take}}} {
		e := r.explain(r.record(launch(fusec.Source{Text: put}, r.x, r.y), launch(second, r.y, r.x)))
		if len(e.Remarks) == 0 || len(e.Remarks[0].Lines) != 2 || e.Remarks[0].Lines[0].Text != put || e.Remarks[0].Lines[1].Text != take {
			t.Error(e)
		}
	}
}

func TestExplainShowsWhatHooksAndTuningChose(t *testing.T) {
	r, calls := newRig(t), 0
	setAside := func(g *ir.Graph) error {
		calls++
		g.Nodes[0].Alone = true
		return nil
	}
	inner := r.record(r.axpb(r.y, r.y, 2, 0), r.axpb(r.y, r.y, 3, 0))
	e := r.explain(r.record(r.axpb(r.x, r.y, 2, 0), fusec.Subgraph(inner)), fusec.BeforePasses(setAside))
	if calls != 1 || len(e.Groups) != 2 || !slices.Equal(e.Groups[1].Commands, []int{2, 3}) || !slices.Equal(e.Groups[1].After, []int{0}) {
		t.Errorf("after %d calls of the hook: %v", calls, e)
	}
	if e := r.explain(inner, fusec.Tune()); e.Remarks[len(e.Remarks)-1].Code != "tuned" || len(e.Groups) != e.Launches {
		t.Error(e)
	}
}
