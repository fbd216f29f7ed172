package access

import (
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
	for _, x := range accesses {
		if x.Op == ir.OpStore && x.guarded.Lo <= bytes.Hi && bytes.Lo <= x.guarded.Hi {
			missed = a.Space.And(missed, a.Space.Not(x.writes(at, false)))
		}
	}
	return a.Never(missed)
}
