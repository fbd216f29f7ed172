package engine

import (
	"reflect"
	"testing"
	"time"

	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/pass"
)

func TestMix(t *testing.T) {
	rows := func(n int64) pass.Choice { return pass.Choice{Rows: n} }
	with := func(n int64, launches ...timedLaunch) trial { return trial{candidate{Choice: rows(n)}, launches} }
	launch := func(kernel string, took time.Duration, commands ...int) timedLaunch {
		return timedLaunch{commands, launchCode{kernel: kernel}, took}
	}
	for name, c := range map[string]struct {
		trials []trial
		want   []pass.Group
	}{
		"each group takes its best": {
			[]trial{with(0, launch("a", 30, 0, 1), launch("b", 10, 2), launch("c", 50, 3)), with(8, launch("a", 45, 0, 1), launch("b", 40, 2, 3))},
			[]pass.Group{{Commands: []int{2, 3}, Choice: rows(8)}},
		},
		"noise changes nothing": {[]trial{with(0, launch("a", 100, 0), launch("b", 100, 1)), with(8, launch("a", 99, 0), launch("b", 200, 1))}, nil},
		"the trips of a loop stay alike": {
			[]trial{with(0, launch("a", 10, 0), launch("a", 30, 1), launch("b", 30, 2)), with(2, launch("c", 40, 0), launch("c", 20, 1), launch("b", 20, 2))},
			[]pass.Group{{Commands: []int{2}, Choice: rows(2)}},
		},
		"copies are not alike": {
			[]trial{with(0, launch("", 10, 0), launch("", 30, 1)), with(2, launch("a", 40, 0), launch("b", 20, 1))},
			[]pass.Group{{Commands: []int{1}, Choice: rows(2)}},
		},
		"an earlier axis's winner stays": {
			[]trial{
				{candidate{Groups: []pass.Group{{Commands: []int{0}, Choice: pass.Choice{Depth: 2}}}}, []timedLaunch{launch("a", 10, 0), launch("b", 30, 1)}},
				with(4, launch("a", 20, 0), launch("b", 20, 1)),
			},
			[]pass.Group{{Commands: []int{0}, Choice: pass.Choice{Depth: 2}}, {Commands: []int{1}, Choice: rows(4)}},
		},
	} {
		if got := mix(c.trials); !reflect.DeepEqual(got, candidate{Groups: c.want}) {
			t.Errorf("%s: got %+v, want the groups %+v", name, got, c.want)
		}
	}
}

func TestACopyToATwinCountsWithItsNeighbour(t *testing.T) {
	p := &plan.Plan{Steps: []plan.Step{
		{Kind: plan.Copy}, {Kind: plan.Kernel, Kernel: "a", Commands: []int{0}}, {Kind: plan.Fill, Commands: []int{1}}, {Kind: plan.Copy},
	}}
	want := []timedLaunch{{[]int{0}, launchCode{kernel: "a"}, 3}, {[]int{1}, launchCode{}, 12}}
	if got := timedLaunches(p, []time.Duration{1, 2, 4, 8}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
