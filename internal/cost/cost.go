// Package cost estimates how long a launch takes, from its bytes, its arithmetic and its registers.
//
// The estimates serve only to compare ways of doing the same work. Their constants are those of one compute
// unit of an NVIDIA Hopper GPU, and of one core with 256-bit vectors; what they get wrong, tuning mends.
package cost

import (
	"math"

	"github.com/fusec/fusec/ir"
)

// Launch is the nanoseconds that one more launch in a queue costs.
const Launch = 4000

// Work is what a launch does, in all its work-items together.
type Work struct {
	Items float64
	// Bytes go to or from device memory. Fetched, if it is known, go to or from the cache that all units share.
	Bytes, Fetched float64
	// Ops counts arithmetic in additions, and Accesses counts loads and stores in neighbouring words.
	Ops, Accesses float64
	// Pending is the bytes for which one work-item can wait at a time.
	Pending float64
	// Registers is the 32-bit values that a work-item keeps at a time, or 0 if they are few.
	Registers float64
}

// Plus returns the work of both in one launch, which waits for memory as w does.
func (w Work) Plus(v Work) Work {
	w.Bytes, w.Ops, w.Accesses = w.Bytes+v.Bytes, w.Ops+v.Ops, w.Accesses+v.Accesses
	return w
}

// The rates of one compute unit, in a nanosecond.
type rates struct{ bytes, fetched, ops, accesses float64 }

var (
	gpu = rates{bytes: 28, fetched: 42, ops: 200, accesses: 50}
	cpu = rates{bytes: 12, fetched: 40, ops: 40, accesses: 24}
)

// What one compute unit of a GPU holds, and needs to be kept busy.
const (
	residentItems = 2048
	registerFile  = 64 << 10
	maxRegisters  = 255
	busyItems     = 256
	busyBytes     = 32 << 10
)

// cpuRegisters is the vector registers of a core.
const cpuRegisters = 16

// Time returns the nanoseconds that some work takes, its launch included.
func Time(w Work, target ir.Target) float64 {
	units, r := float64(max(target.ComputeUnits, 1)), cpu
	if target.GPU {
		r = gpu
		resident := max(min(residentItems, registerFile/min(w.Registers+24, maxRegisters), w.Items/units), 1/units)
		// Memory gives less than its rate while fewer bytes are on their way: measured, a third less at a quarter.
		pending := resident * max(w.Pending, 1) / busyBytes
		r.bytes *= min(1, math.Cbrt(pending), 2.5*pending)
		r.ops *= min(1, resident/busyItems)
		r.accesses *= min(1, resident/busyItems)
		w.Accesses += spilled(w, maxRegisters-24)
	} else {
		units = max(min(units, w.Items), 1)
		w.Accesses += spilled(w, cpuRegisters) / 4
	}
	memory, arithmetic, cache := max(w.Bytes/r.bytes, w.Fetched/r.fetched), (w.Ops+w.Accesses/2)/r.ops, w.Accesses/r.accesses
	// The three overlap, but never wholly.
	longest := max(memory, arithmetic, cache)
	return Launch + (longest+0.2*(memory+arithmetic+cache-longest))/units
}

// spilled returns the accesses that it takes to keep in memory the values that have no register.
func spilled(w Work, registers float64) float64 {
	if w.Registers <= registers {
		return 0
	}
	return 2 * w.Ops * (1 - registers/w.Registers)
}
