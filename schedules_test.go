package fusec_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/passes"
)

// The cases are small, so the cost model gives most of them to one work-group. Here they get the schedules of large
// ones, with tiles so small that each has several.

func TestForcedSchedules(t *testing.T) {
	if !*slow {
		t.Skip("it runs under Oclgrind, and make test-solvers runs it on the device")
	}
	windows := cost.StreamChoice{Steps: 6, Block: [2]int64{2, 1}, Group: [2]int64{32, 1}, Chunk: 7}
	for _, path := range cases(t, "stream") {
		choice := windows
		if strings.Contains(path, "three") {
			choice.Block, choice.Group = [2]int64{2, 2}, [2]int64{8, 8}
		}
		if strings.Contains(path, "shifted") {
			choice.Block, choice.Group, choice.Chunk = [2]int64{1, 1}, [2]int64{16, 1}, 12
		}
		t.Run("windows/"+filepath.Base(path), func(t *testing.T) { runForced(t, path, true, passes.Choice{Stream: choice}, "fusec_stream_") })
		lines := cost.StreamChoice{Steps: 6, Block: [2]int64{40, choice.Group[1]}, Chunk: 7}
		t.Run("lines/"+filepath.Base(path), func(t *testing.T) { runForced(t, path, false, passes.Choice{Stream: lines}, "fusec_stream_") })
	}
	for _, path := range cases(t, "panels") {
		shape := cost.PanelShape{Items: 32, Adders: [2]int64{8, 1}, Block: [2]int64{1, 1}, Trips: 16, Unroll: 4}
		if strings.Contains(path, "product") {
			shape = cost.PanelShape{Items: 16, Adders: [2]int64{4, 4}, Block: [2]int64{4, 2}, Trips: 8, Unroll: 4}
		}
		t.Run("panels/"+filepath.Base(path), func(t *testing.T) { runForced(t, path, true, passes.Choice{Panels: shape}, "barrier(") })
	}
}

func TestForcedSchedulesHaveNoRace(t *testing.T) {
	devicetest.UnderOclgrind(t, "TestForcedSchedules", "-slow")
}

// runForced compares a case's results, and looks for the mark of the schedule in its code. A case named not-… must
// lack that.
func runForced(t *testing.T, path string, asGPU bool, choice passes.Choice, mark string) {
	d := devicetest.Open(t)
	opts := passes.Options{Target: d.Info().Target, Mode: passes.Always, Choice: choice}
	if isCPU := opts.Target.CPU; asGPU {
		opts.Target = devicetest.AsGPU(d)
		opts.Target.CPU = isCPU && choice.Stream.Steps > 0 // PoCL's compiler fails on some barriers that are under a condition
	} else {
		opts.Target.GPU, opts.Target.CPU = false, true
	}
	file := get(graphfile.Load(t.Context(), d, path, graphfile.Options{}))(t)
	fused, _, err := devicetest.FinalizeWith(t.Context(), file.Graph, opts)
	sameBits(t, d, file, get(fused, err)(t), fusec.Strict())
	if want := !strings.HasPrefix(filepath.Base(path), "not-"); strings.Contains(fused.Source(), mark) != want {
		t.Errorf("want the schedule: %t; got\n%s", want, fused.Source())
	}
}
