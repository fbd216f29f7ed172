// Package quirk lists the faults and habits of drivers that fusec works round, and says which driver has which.
package quirk

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fusec/fusec/ir"
)

// A Quirk is one of [ir.Target.Quirks].
type Quirk string

// The quirks.
const (
	// ReordersSums has a vectorizer change the order of a loop's floating-point sum or product unasked.
	ReordersSums Quirk = "reorders-sums"
	// ScalarCalls vectorizes a call of a built-in across work-items, and not along a loop.
	ScalarCalls Quirk = "scalar-calls"
	// SharesNegations takes a negated float for the same in all work-items, once a barrier has passed.
	SharesNegations Quirk = "shares-negations"
	// LosesStrides can lose the stride of a 32-bit index that is made of a global id before a barrier, and used after it.
	// The trigger is known from one kernel only.
	LosesStrides Quirk = "loses-strides"
	// BuildsAlone has crashed with two builds at once.
	BuildsAlone Quirk = "builds-alone"
	// CallsAlone corrupts its memory if two threads call it at once.
	CallsAlone Quirk = "calls-alone"
	// SplitsLoops puts barriers of its own into loops that all work-items run alike, and can then run a guarded trip that it should skip.
	SplitsLoops Quirk = "splits-loops"
	// CutsLoops ends a work-item after 65,535 trips. It gets a GPU's code, whose work-items are short.
	CutsLoops Quirk = "cuts-loops"
	// RunsOn computes a loop's values for the work-items that have left it too, with loads that give 0. Only what is carried
	// around the loop keeps its value.
	RunsOn Quirk = "runs-on"
	// DoublesLocal counts a kernel's local variables twice.
	DoublesLocal Quirk = "doubles-local"
	// ShiftsBounds can end a loop early, by testing a number that is less than its counter, and still negative, as unsigned.
	ShiftsBounds Quirk = "shifts-bounds"
	// SlowQuotients takes several times as long to divide doubles if either is 0 or a NaN.
	SlowQuotients Quirk = "slow-quotients"
	// SlowBuffers spends more of the host's time on a launch for each buffer that it is given.
	SlowBuffers Quirk = "slow-buffers"
)

// Of reports whether a device's driver has the quirk.
func (q Quirk) Of(target ir.Target) bool { return slices.Contains(target.Quirks, string(q)) }

// Find returns the quirks of a device, given its platform's name and its driver's version.
func Find(target ir.Target, platform, driver string) (names []string) {
	add := func(has bool, quirks ...Quirk) {
		for i := 0; has && i < len(quirks); i++ {
			names = append(names, string(quirks[i]))
		}
	}
	major, _ := strconv.Atoi(strings.Split(driver, ".")[0])
	add(target.CPU && strings.HasPrefix(platform, "Intel"), ReordersSums, ScalarCalls, SharesNegations, LosesStrides, BuildsAlone)
	add(platform == "Oclgrind", CallsAlone)
	add(target.CPU && platform == "Portable Computing Language" && major >= 7, SplitsLoops)
	add(strings.HasPrefix(target.Name, "llvmpipe"), CutsLoops, RunsOn)
	add(platform == "rusticl" && major == 22, DoublesLocal)
	add(target.GPU && platform == "NVIDIA CUDA", ShiftsBounds, SlowQuotients, SlowBuffers)
	return names
}
