package access

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/ir"
)

// Hull returns an interval that holds every byte that the access touches, given the plainest parts of its guard
// and that it stays inside its memory.
func (x *Access) Hull() affine.Interval {
	if x.Mem == nil || x.Mem.Size == 0 {
		return x.guarded
	}
	return x.guarded.Meet(affine.Interval{Hi: x.Mem.Size - 1})
}

// Fill reports whether the stores among some accesses of one kernel together certainly write every byte of an interval.
func Fill(accesses []*Access, bytes affine.Interval) bool {
	if len(accesses) == 0 || !bytes.Finite() {
		return false
	}
	a := accesses[0].analysis
	at, missed := a.Space.New(affine.Variable, bytes, nil), affine.True
	stores := lo.Filter(accesses, func(x *Access, _ int) bool {
		return x.Op == ir.OpStore && x.guarded.Lo <= bytes.Hi && bytes.Lo <= x.guarded.Hi
	})
	if all := rolled(stores); all != nil && all.Fills(bytes) {
		return true
	}
	for _, x := range stores {
		missed = a.Space.And(missed, a.Space.Not(x.writes(at, false)))
	}
	return a.Never(missed)
}

// rolled returns one store for several that differ only by constants, if those lie on a grid as the trips of unrolled loops do.
func rolled(stores []*Access) *Access {
	if len(stores) < 2 {
		return nil
	}
	all, starts := *stores[0], []int64{}
	for _, x := range stores {
		apart := x.Offset.Sub(all.Offset)
		if !apart.Valid() || len(apart.Terms) > 0 || x.When != all.When || x.Size != all.Size {
			return nil
		}
		starts = append(starts, apart.Const)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	all.Offset = all.Offset.Plus(starts[0])
	for len(starts) > 1 {
		step, count := starts[1]-starts[0], 2
		for count < len(starts) && starts[count]-starts[count-1] == step {
			count++
		}
		var firsts []int64
		for run := range slices.Chunk(starts, count) {
			if !slices.Equal(run, lo.Times(count, func(i int) int64 { return run[0] + int64(i)*step })) {
				return nil
			}
			firsts = append(firsts, run[0])
		}
		all.Offset, starts = all.Offset.AddTimes(step, all.analysis.Space.New(affine.Variable, affine.Interval{Hi: int64(count - 1)}, nil)), firsts
	}
	return &all
}
