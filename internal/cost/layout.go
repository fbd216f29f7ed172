package cost

import (
	"github.com/fusec/fusec/ir"
)

// A Layout is how some kernels' work is dealt out to the work-items of a shared launch.
type Layout struct {
	// Items is the launch's work-items, each of which does up to Trips of a kernel's.
	Items, Trips int64
	// Barriers is the arithmetic that barriers cost each of them, idle or not.
	Barriers float64
	// Team is the work-items that share a row of a fold, or 0, and Teams the rows.
	Team, Teams int64
	// Free is set if the launch can still be coarsened, and Grouped if it has a local size.
	Free, Grouped bool
	// Unaligned is set if some row is no whole number of wide accesses, and Tied if the launch has a kernel that was free.
	Unaligned, Tied bool
}

// In returns the work as it would be in a layout.
func (w Work) In(l Layout, target ir.Target) Work {
	const (
		// scattered is how many times slower accesses are that a CPU takes lane by lane, or a GPU sector by sector.
		scattered = 8
		// Rows of more than inRegisters trips reach the speed of memory only in wide accesses; else they reach narrow of it.
		inRegisters, narrow = 64, 0.55
	)
	items := float64(l.Items)
	w.Ops += max(items-w.Items, 0) * (2 + l.Barriers)
	w.Items, w.Pending = min(w.Items, items), min(w.Pending*Overlapping(float64(l.Trips)), 4*WidestAccess)
	if l.Free {
		w.Pending = max(w.Pending, WidestAccess)
	}
	if target.GPU && l.Trips > inRegisters && l.Teams > 1 && (w.Items < float64(target.ComputeUnits*residentItems) || l.Unaligned) {
		w.Bytes /= narrow
	}
	// On a CPU, work-items that were free lose their long vector loops to a work-group, and its idle ones are not skipped.
	if !target.GPU && l.Team == 0 && l.Grouped && l.Tied {
		w.Ops += items * 4 * scattered
	}
	// A GPU wants neighbours to touch neighbouring bytes. A CPU wants one work-item to, unless it runs a group in step.
	if l.Trips > 1 && (target.GPU && l.Team < scattered || !target.GPU && l.Team > 1 && !l.Grouped) {
		w.Accesses *= 4 * scattered
	}
	return w
}

// Scalar is how many times longer code takes on a CPU if it is not vectorized.
const Scalar = 8

// CPUTiles is a launch on a CPU whose work-items each run along a row of tiles.
type CPUTiles struct {
	// PerRow is the tiles in a row, and Border the cells that no tile holds.
	PerRow, Border float64
	// A tile touches Streams rows, at most Clashing of them a multiple of a page apart.
	Streams, Clashing float64
}

// Slowed returns the work of the tiles, with what a core loses on them.
func (t CPUTiles) Slowed(w Work) Work {
	const (
		// A vector loop leaves some cells at the end of a row, and it takes some operations to find a cell of the border.
		leftOver, placing = 8, 40
		// A core fetches this many rows side by side at its full rate. Past that, the time for a byte grows with their number.
		streams, clashingStreams = 6, 3
	)
	slower := 1 + (Scalar-1)*min(1, leftOver/t.PerRow)
	w.Ops, w.Accesses = w.Ops*slower+t.Border*placing*Scalar, w.Accesses*slower
	w.Fetched *= max(1, t.Streams/streams, t.Clashing/clashingStreams)
	return w
}
