package cost

import (
	"math"
	"time"

	"github.com/fusec/fusec/ir"
)

// What loops and branches cost. These numbers are estimates from the cost of a launch, and have not been fitted.

// TestRides reports whether a launch of some work-items should also test the condition of its body, which saves a launch.
// The test has a store in it, and that can keep a CPU's driver from vectorizing the work-items.
func TestRides(items int64, target ir.Target) bool { return target.GPU || items <= 1<<14 }

const (
	// lookLaunches is how many launches take as long as reading a condition does.
	lookLaunches = 2
	// longestBatch bounds how long a loop goes on once it has been told to stop.
	longestBatch = 5 * time.Millisecond
)

// Progress is how far a run of a loop has come. Its condition has Held after some trips, which Took some time, and the next
// read of it comes after Sent trips. Once that read has failed, the loop has ended between the two.
type Progress struct {
	Held, Sent int64
	Took       time.Duration
}

// TripsPerLook returns how many trips of some launches to enqueue before the next read of a loop's condition.
//
// A solver's loop tends to end about where it did in its last run, so the reads go to both ends of that span, and one trip
// past it. Beyond that, with b trips a look, t trips pay for t/b looks, and for about 3b/2 trips that do nothing; the sum is
// least at the root below. A loop is taken to make about twice the trips that it has made, and at least some.
func TripsPerLook(launches int, now, last Progress) int64 {
	best, pace := math.Sqrt(float64(2*now.Held+16)*lookLaunches/(1.5*float64(max(launches, 1)))), now
	if now.Held == 0 {
		pace = last
	}
	switch {
	case last.Held == 0:
	case now.Sent < last.Held:
		best = float64(last.Held - now.Sent)
	case now.Sent < last.Sent:
		best = float64(last.Sent - now.Sent)
	case now.Sent == last.Sent:
		best = 1
	}
	return int64(max(min(best, float64(pace.Held)*float64(longestBatch)/float64(pace.Took+1)), 1))
}

// RotationPays compares the times of a trip. A rotated loop does some of a trip in vain, so it must gain a good part of a launch.
func RotationPays(rotated, other float64) bool { return rotated < other-max(Launch/2, 0.02*other) }

// CopyRides reports whether the work-items of a launch may also copy some words, without becoming long.
func CopyRides(words, items int64) bool { return words <= 4*items }

// RiddenCopy returns the nanoseconds that copying some bytes adds to another launch.
func RiddenCopy(bytes int64, target ir.Target) float64 { return Copy(bytes, target) - 1.5*Launch }
