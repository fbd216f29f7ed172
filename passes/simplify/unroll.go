package simplify

import (
	"github.com/fusec/fusec/internal/sight"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A short loop that accesses memory is unrolled: each access then has an offset of its own, which lets
// stores be forwarded and private arrays become registers. Other loops are left to the driver.
const (
	tripLimit   = 34   // a loop of 32 runs its body once more, for the test that fails
	unrollLimit = 1500 // operations in one unrolled loop
	growthLimit = 6000 // operations in a kernel, past which nothing more is unrolled
)

func (f *folder) loop(v *ir.Value) *ir.Value {
	trips, ok := f.analysis.Trips(v, tripLimit)
	size := int(trips) * ssa.Size(v.Body)
	if !ok || trips > 1 && (size > min(unrollLimit, f.room) || !worthUnrolling(v)) {
		return f.Copy(v)
	}
	// The analysis speaks of all iterations at once, so its forms cannot number the values of one.
	f.Visit, f.unrolled, f.room = f.Copy, true, f.room-size
	f.Unroll(v, trips)
	f.Visit = f.visit
	return nil
}

func worthUnrolling(loop *ir.Value) bool {
	accesses := false
	for v := range ir.Walk(loop.Body) {
		if sight.DriverDecides(v) {
			return false
		}
		accesses = accesses || v.Op.IsAccess()
	}
	return accesses && loop.Int != 1
}
