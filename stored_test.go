package fusec_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/ir"
)

// entries returns the files of the cache. One that is written again is another file.
func entries(t *testing.T) map[string]os.FileInfo {
	files := map[string]os.FileInfo{}
	for _, path := range get(filepath.Glob(filepath.Join(os.Getenv("FUSEC_CACHE"), "*", "*")))(t) {
		files[path] = get(os.Stat(path))(t)
	}
	return files
}

// written returns how many entries f writes.
func written(t *testing.T, f func()) (count int) {
	before := entries(t)
	f()
	for path, now := range entries(t) {
		if before[path] == nil || !os.SameFile(before[path], now) {
			count++
		}
	}
	return count
}

func TestTheCacheServesAnotherDeviceAndMendsItself(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	var reports []fusec.Report
	run := func() {
		r := newRig(t)
		reports = append(reports, r.run(r.pair()))
		r.expect(r.y, sixTimesPlusOne)
	}
	const kinds = 3 // the IR, the plan and the binary
	if cold, warm := written(t, run), written(t, run); cold != kinds || warm != 0 {
		t.Errorf("%d entries were written at first, and %d then", cold, warm)
	}
	if got := reports[1]; got.Launches != 1 || len(got.Internalized) != 1 || got.Internalized[0].Name != "t" || got.Traffic != reports[0].Traffic {
		t.Errorf("from the cache, the report is %+v", got)
	}
	for path, info := range entries(t) {
		if err := os.Truncate(path, info.Size()-1); err != nil {
			t.Fatal(err)
		}
	}
	if mended := written(t, run); mended != kinds {
		t.Errorf("%d damaged entries were rebuilt", mended)
	}
}

func TestTheCacheIsKeyedByAllThatMatters(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	dir := t.TempDir()
	run := func(header, options string, scale int, inPlace bool, want float32, opts ...fusec.Option) fusec.Report {
		r := newRig(t)
		r.ok(os.WriteFile(filepath.Join(dir, "k.h"), []byte(header), 0o600))
		k := get(r.device.Build(t.Context(), fusec.Source{Options: options + " -I " + dir, Text: `#include "k.h"
			kernel void k(global const float *x, global float *y, int c) { y[get_global_id(0)] = x[get_global_id(0)] * A * B * c; }`}))(t).Kernels()[0]
		through := r.t
		if inPlace {
			through = r.x
		}
		report := r.run(r.record(fusec.Launch(k, fusec.Items(n), r.x, through, scale), r.axpb(r.x, r.y, 1, 0), r.axpb(through, r.y, 1, 0)), opts...)
		r.expect(r.y, func(i float32) float32 { return want * i })
		if inPlace {
			r.expect(r.x, func(i float32) float32 { return want * i })
		}
		return report
	}
	run("#define A 1", "-DB=1", 1, false, 1)
	run("#define A 2", "-DB=1", 1, false, 2)
	run("#define A 2", "-DB=3", 1, false, 6)
	run("#define A 2", "-DB=3", 5, false, 30)
	run("#define A 2", "-DB=3", 5, true, 30)
	if got := run("#define A 2", "-DB=3", 5, true, 30, fusec.FuseLimit(0)).Launches; got != 3 {
		t.Errorf("with no fusions there are %d launches", got)
	}
}

func TestACachedPlanTakesNewDynamicValues(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	for _, a := range []float32{2, 5} {
		count := written(t, func() {
			r := newRig(t)
			r.run(r.record(r.axpb(r.x, r.t, fusec.NewDynamic(a), 0), r.axpb(r.t, r.y, 3, 1)))
			r.expect(r.y, func(i float32) float32 { return 3*a*i + 1 })
		})
		if a == 5 && count != 0 {
			t.Errorf("another value wrote %d entries", count)
		}
	}
}

func remark(r fusec.Report, code string) string {
	if i := slices.IndexFunc(r.Remarks, func(r ir.Remark) bool { return r.Code == code }); i >= 0 {
		return r.Remarks[i].Message
	}
	return ""
}

func TestTuningLeavesMemoryAloneAndIsRemembered(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	for i, want := range []string{"tuned: ", "tuned before: ", "tuned before: "} {
		r, opts := newRig(t), []fusec.Option{fusec.Tune()}[:1-i/2] // the last run does not ask
		allocated := r.device.Allocated()
		x := get(r.record(r.axpb(r.x, r.y, 2, 0), r.axpb(r.y, r.x, 3, 1)).Finalize(t.Context(), opts...))(t)
		if got := remark(x.Report(), "tuned"); !strings.HasPrefix(got, want) || !strings.Contains(got, "(unfused)") || r.device.Allocated() != allocated {
			t.Errorf("the remark is %q, and %d more bytes are allocated", got, r.device.Allocated()-allocated)
		}
		r.expect(r.x, func(i float32) float32 { return i })
		r.ok(get(r.queue.Submit(x))(t).Wait(t.Context()))
		r.expect(r.x, sixTimesPlusOne)
	}
}

func TestWhatTuningMustNotDo(t *testing.T) {
	t.Setenv("FUSEC_CACHE", "off")
	r := newRig(t)
	if got := remark(r.run(r.pair(), fusec.Tune(), fusec.RequireFusion()), "tuned"); got == "" || strings.Contains(got, "unfused") {
		t.Errorf("with fusion required, the remark is %q", got)
	}
	calls := 0
	task := fusec.HostTask(func(context.Context) error { calls++; return nil })
	if got := r.run(r.record(r.axpb(r.x, r.y, 6, 1), task), fusec.Tune()); calls != 1 || remark(got, "not-tuned") == "" {
		t.Errorf("the host task ran %d times; %+v", calls, got)
	}
	r.expect(r.y, sixTimesPlusOne)
}
