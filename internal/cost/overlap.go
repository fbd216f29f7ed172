package cost

import (
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// What it takes to run launches side by side. These numbers are estimates from the cost of a launch, and have not been fitted.
const (
	// Queues is the most that one run uses.
	Queues = 8
	// QueueWait is the nanoseconds from the end of a launch to the start of one that waits for it on another queue; and also those
	// that the host takes to enqueue such a wait.
	QueueWait = 2 * Launch
	// UnknownLaunch is the nanoseconds that a launch is taken to last if its code, or the trips of a loop in it, are not known.
	UnknownLaunch = 25 * Launch
)

// Beside returns how many launches over a range the device can run at a time, at nearly their own speed.
func Beside(r ir.Range, target ir.Target) int {
	size := r.GroupSize()
	if size == 0 {
		size = UsualGroup
	}
	return int(max(ResidentGroups(size, target)/max((r.Items()+size-1)/size, 1), 1))
}

// TripsKnown reports whether the estimates count the trips of a loop, and do not guess them.
func TripsKnown(loop *ir.Value, a *access.Analysis) bool {
	last, ok := a.Last(loop)
	return ok && last < 1<<24 // a greater bound is only that of a type
}

// OverlapPays compares the nanoseconds of some launches on several queues, with some waits between those, and on one.
// They cannot end sooner than the host can enqueue them.
func OverlapPays(overlapped, serial float64, launches, waits int) bool {
	return max(overlapped+QueueWait, float64(launches*Launch+waits*QueueWait)) < 0.8*serial
}
