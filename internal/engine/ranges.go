package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/passes"
)

// An executable's first plan is for its first sizes alone. Once one has changed, a version that no kept plan serves gets one
// for a range of sizes, if there is one that fuses as much as the plan for those very sizes would. It is kept under the key of the
// version that it was made for, and serves every other of that family which meets its conditions.

// A history has the least and the most that each size has been. It is replaced, and never changed.
type history map[*sizes.Parameter][2]int64

// with returns the history that has a version's sizes too.
func (h history) with(v *record.Version) history {
	for i, p := range v.Parameters() {
		now := v.Sizes[i]
		was := lo.ValueOr(h, p, [2]int64{now, now})
		if extremes := [2]int64{min(was[0], now), max(was[1], now)}; !lo.HasKey(h, p) || extremes != was {
			h = lo.Assign(h, history{p: extremes})
		}
	}
	return h
}

func (h history) changed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h)), func(extremes [2]int64) bool { return extremes[0] != extremes[1] })
}

// find returns the key of the kept plan that best serves a version: its own, or else the latest for a range that has its sizes,
// or else its stand-in. The device is locked.
func (x *Executable) find(key record.Key, v *record.Version) (_ record.Key, found bool) {
	own := x.plans[key]
	if own != nil && own.awaits == nil {
		return key, true
	}
	for _, other := range slices.Backward(x.recent) {
		if other.Family() == key.Family() && x.plans[other].Plan.Holds(v.Sizes) {
			return other, true
		}
	}
	return key, own != nil
}

// A job is what it takes to plan a version.
type job struct {
	planner *plan.Planner
	version *record.Version
	seen    history
}

// forRange returns a plan for a range of sizes; or else nil, with the reason if one was wanted.
func (x *Executable) forRange(ctx context.Context, j job) (_ *built, no *remark.Reason, _ error) {
	switch set := x.settings; {
	case len(j.version.Sizes) == 0 || !j.seen.changed() || set.Passes.Mode == passes.Never:
		return nil, nil, nil
	case len(set.Before)+len(set.After) > 0:
		return nil, remark.OneSize.With("a hook sees the graph at one size"), nil
	}
	exact, err := j.planner.Plan(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	planner, err := j.planner.For(ctx, j.version.RangeInput(j.seen))
	if err != nil {
		return nil, nil, err
	}
	b := &built{}
	b.Result, err = planner.Plan(ctx, func(p *plan.Plan) (err error) {
		if err := asGood(p.Report, exact.Plan.Report); err != nil {
			return err
		}
		b.loaded, err = x.device.Load(ctx, p)
		return err
	})
	if errors.Is(err, sizes.ErrNoRange) {
		return nil, remark.OneSize.With(strings.TrimPrefix(err.Error(), sizes.ErrNoRange.Error()+": ")), nil
	} else if err != nil {
		return nil, nil, err
	}
	b.Plan.Report.Remarks = append(b.Plan.Report.Remarks, remark.ManySizes.With(fmt.Sprint(b.Plan.Sizing)).About())
	return b, nil, nil
}

// asGood fails if a plan for a range of sizes fuses less than one for the present sizes.
func asGood(wide, exact plan.Report) error {
	switch {
	case wide.Launches > exact.Launches:
		return sizes.Refuse("one for a range would have %d launches, and not %d", wide.Launches, exact.Launches)
	case len(wide.Internalized) < len(exact.Internalized):
		return sizes.Refuse("one for a range would internalize %d buffers, and not %d", len(wide.Internalized), len(exact.Internalized))
	}
	return nil
}
