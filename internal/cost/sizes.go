package cost

import "github.com/fusec/fusec/ir"

// A plan for a class of sizes has the code and the layout of the largest in the class. That costs nothing where a size only
// ends a range, so such a class is as wide as can be. But where a size is the length of a row that work-items loop over, each
// keeps registers and guards for all the trips of the longest:
//
//	1000 elements      one class up to 2²⁸
//	rows of 1000       the class from 513 to 2048: eight trips of 256 work-items

// LongestRow returns the ends of the class for rows of some length. It matters less if no loop runs along them.
func LongestRow(length int64, looped bool, target ir.Target) (least, most int64) {
	// On a CPU the trips stay a loop, which ends with the row.
	ends := []int64{65536}
	if target.GPU {
		ends = []int64{128, 65536}
	}
	if target.GPU && looped {
		ends = []int64{512, 2048, 4096, 8192}
	}
	for i := 0; most < length; i++ {
		least, most = most+1, 4*most
		if i < len(ends) {
			most = ends[i]
		}
	}
	return least, most
}

// Run is the cells that one work-item of a CPU runs along, where a size says how long the line is, or no local size divides that.
const Run = 1024

// FewestRuns is how many of those it takes for the cores to share a line evenly.
func FewestRuns(target ir.Target) int64 { return 8 * max(target.ComputeUnits, 1) }

// RangeAllowance is the share of their time that launches may seem to lose by merging. They are priced at the largest sizes of
// a class, where a launch is nothing, but must also serve the smallest, where it is all.
const RangeAllowance = 0.1

// WidestClass bounds the elements in a class that starts far below that. It leaves an index of 32 bits room for a few to each.
const WidestClass = 1 << 28

// AlignedRow is the multiple of elements at which rows can be moved in wide accesses, and RoundRow the one that they must
// have kept to, for that to be no chance.
const (
	AlignedRow = 4
	RoundRow   = 16
)

// LoadsTogether is the most guarded loads that a GPU's work-item starts before it uses one. Each takes a register.
const LoadsTogether = 32

// WorthBranch reports whether a GPU gains by skipping an operation where it is not needed.
func WorthBranch(v *ir.Value) bool { return Weight(v, ir.Target{GPU: true}) >= 8 }

// MostlyIdle reports whether a launch that has some work-items at any size has too many for commands that now have others.
func MostlyIdle(always, recorded int64) bool { return always > 8*recorded+1<<16 }

// ScratchForRanges bounds the twins in a plan for a class. They are as large as at its largest sizes, and may be copied whole.
const ScratchForRanges = 256 << 10
