package cost

import (
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
)

// The estimates are rough, so a change must seem faster by a margin.

// TilePays reports whether a tiled kernel is to be taken for another, given the nanoseconds of each.
func TilePays(tiled, other float64) bool { return tiled*1.1 < other }

// RecomputeMargin is how much faster a consumer must seem with its producers in it.
const RecomputeMargin = 1.03

// Slowest is how many times slower that may seem when everything is to be fused: a product of matrices inside another
// would all but never end.
const Slowest = 8

// RecomputePays reports whether launches that have taken in others are worth it, given their nanoseconds and those of all apart.
func RecomputePays(time, apart float64, always bool) bool {
	return time*RecomputeMargin < apart || always && time < Slowest*apart
}

// PlainPays reports whether a stencil is to have a work-item for each cell, in place of its author's tiles or loop, given the
// nanoseconds of each. It may seem a little slower, since only then can it fuse with the next.
func PlainPays(plain, written float64, always bool) bool {
	return plain < 1.1*written || always && plain < Slowest*written
}

// Marching returns what a stencil that marches through planes comes to, if [Time] puts it at some nanoseconds. A CPU does one work-item's
// whole loop at a time, so each access is to another page. With PoCL, two such kernels took 17 and 19 times their estimates.
func Marching(time float64, alongRows bool, target ir.Target) float64 {
	if target.CPU && !alongRows {
		return 8 * time
	}
	return time
}

// ShrinkPays reports whether a buffer of some bytes is worth new code, if only some of them would then be needed.
func ShrinkPays(bytes, needed int64) bool {
	const leastSaved = 1 << 16
	return bytes-needed >= max(bytes/4, leastSaved)
}

// DeadStorePays reports whether not storing some bytes is worth a kernel that differs from those of a loop's other steps.
func DeadStorePays(bytes int64, target ir.Target) bool { return Copy(bytes, target) > 4*Launch }

// GatherPays reports whether some launches gain by having fewer buffers, given the nanoseconds of all. NVIDIA's driver takes
// 3.6 µs of the host's time for a launch and 0.3 for each buffer, which shows only if the device needs less.
func GatherPays(launches int, time func() float64, target ir.Target) bool {
	const few = 3
	return quirk.SlowBuffers.Of(target) && launches > few && time() < 1.5*Launch*float64(launches)
}

// SiblingsPay reports whether two launches that share no bytes are worth merging, for the nanoseconds that this saves.
func SiblingsPay(saved, first, second float64) bool { return saved >= 0.05*min(first, second) }

// Minor reports whether a kernel is so little of a graph's time that it is not worth a program of its own.
func Minor(time, total float64) bool { return time < 0.02*total }

// WantsTiles reports whether a stencil that takes some nanoseconds should stay free to be tiled. On a GPU, one with few
// loads runs at the speed of memory either way.
func WantsTiles(w Work, time float64, target ir.Target) bool {
	const fewAccesses = 10
	return time > 3*Launch && (!target.GPU || w.Accesses > fewAccesses*w.Items)
}
