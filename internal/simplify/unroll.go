package simplify

import (
	"slices"

	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A short loop that accesses memory is unrolled: each access then has an offset of its own, which lets
// stores be forwarded and private arrays become registers. Other loops are left to the driver.
const (
	tripLimit        = 34   // a loop of 32 runs its body once more, for the test that fails
	privateTripLimit = 66   // an array that is left in memory costs as much as the buffer that it stands for
	unrollLimit      = 1500 // operations in one unrolled loop
	growthLimit      = 6000 // operations in a kernel, past which nothing more is unrolled
	// barrierLimit bounds the barriers of one unrolled nest. For a CPU, the code between each two becomes a loop to vectorize.
	barrierLimit = 3 * tripLimit
)

// loopsOverArray reports whether a value is a loop whose own body uses a private array.
func loopsOverArray(v *ir.Value) bool {
	return v.Op == ir.OpLoop && slices.ContainsFunc(v.Body, func(x *ir.Value) bool { return x.Op.IsAccess() && x.Space() == ir.Private })
}

func (f *folder) trips(v *ir.Value) (int64, bool) {
	limit := int64(tripLimit)
	if loopsOverArray(v) {
		limit = privateTripLimit
	}
	return f.analysis.Trips(v, limit)
}

// grown returns the size of a loop once it and the loops in it are unrolled.
func (f *folder) grown(loop *ir.Value) int {
	size := ssa.Size(loop.Body)
	for _, v := range loop.Body {
		if v.Op == ir.OpLoop {
			size += f.grown(v) - ssa.Size(v.Body)
		}
	}
	if trips, ok := f.trips(loop); ok && worthUnrolling(loop) {
		return min(int(trips)*size, 2*growthLimit)
	}
	return size
}

// barriers returns how many barriers a loop has once it and the loops in it are unrolled, up to just over barrierLimit.
func (f *folder) barriers(loop *ir.Value) int {
	count := 0
	for _, v := range loop.Body {
		if traits.IsBarrier(v) {
			count++
		} else if v.Op == ir.OpLoop {
			count += f.barriers(v)
		}
	}
	if count == 0 {
		return 0
	}
	if trips, ok := f.trips(loop); ok && worthUnrolling(loop) {
		count *= int(trips)
	}
	return min(count, barrierLimit+1)
}

// crowdsOut reports whether unrolling a loop would leave no room for inner ones, which keep a private array in memory.
func (f *folder) crowdsOut(loop *ir.Value) bool {
	return (&ir.Kernel{Body: loop.Body}).Any(loopsOverArray) && f.grown(loop) > f.room
}

func (f *folder) loop(v *ir.Value) *ir.Value {
	trips, ok := f.trips(v)
	size := int(trips) * ssa.Size(v.Body)
	if !ok || trips > 1 && (size > min(unrollLimit, f.room) || !worthUnrolling(v) || f.crowdsOut(v) || f.barriers(v) > barrierLimit) {
		return f.Copy(v)
	}
	// The analysis speaks of all iterations at once, so its forms cannot number the values of one.
	f.Visit, f.unrolled, f.room = f.Copy, true, f.room-size
	f.Unroll(v, trips)
	f.Visit = f.visit
	return nil
}

func worthUnrolling(loop *ir.Value) bool {
	accesses, barrier := false, false
	for v := range ir.Walk(loop.Body) {
		if numerics.DriverDecides(v) {
			return false
		}
		accesses, barrier = accesses || v.Op.IsAccess(), barrier || traits.IsBarrier(v)
	}
	// The barriers of trips that may not run would each be under a condition, and the time that PoCL takes
	// to build a kernel doubles with each of those.
	return accesses && loop.Int != 1 && (!barrier || fixed(loop.Args[0], map[*ir.Value]bool{}))
}

// fixed reports whether a value is computed from constants alone.
func fixed(v *ir.Value, seen map[*ir.Value]bool) bool {
	if v.Op == ir.OpConst || seen[v] {
		return true
	}
	seen[v] = true
	return (v.Op == ir.OpPhi || v.Op.Pure()) && len(v.Args) > 0 && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !fixed(a, seen) })
}
