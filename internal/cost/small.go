package cost

import (
	"math"

	"github.com/fusec/fusec/ir"
)

// What small launches cost by themselves, in one work-group, or redone in each work-group of another launch.

const (
	// barrierTime is the nanoseconds from a work-group's last store before a barrier to its first load after it.
	barrierTime = 60
	// waveTime is the nanoseconds for which a compute unit idles while its work-groups all start with a small stage.
	waveTime = 500
	// usualDepth is how many small launches in a row, each reading from afar what the last stored, other fusions make one.
	usualDepth = 3
	// soloBytes bounds what a launch may move, to be taken for one whose bytes are in a cache.
	soloBytes = 256 << 10
	// spareLocal is the bytes of local memory that a driver may take for itself.
	spareLocal = 1 << 10
)

// Copy returns the nanoseconds of a launch that copies some bytes. They are rounded up, so that a copy and a fused
// launch are not taken for two launches that are as fast.
func Copy(bytes int64, target ir.Target) float64 {
	words := float64(bytes) / 4
	return Launch/2 + Time(Work{Items: words, Bytes: 2 * float64(bytes), Accesses: 2 * words, Pending: 16}, target)
}

// InOneGroup returns the nanoseconds that some work adds to a launch of one work-group, barrier included.
func InOneGroup(w Work, target ir.Target) float64 {
	r, memory := cpu, 0.0
	if target.GPU {
		r = gpu
	}
	if w.Bytes > soloBytes {
		return math.Inf(1)
	}
	if w.Bytes > float64(LocalRoom(target)) {
		memory = w.Bytes / r.fetched
	}
	return barrierTime + max(memory, (w.Ops+w.Accesses/2)/r.ops, w.Accesses/r.accesses)
}

// LaunchShare returns what a small launch costs beside its work, given whether other passes may still fuse it.
func LaunchShare(mayFuse bool) float64 {
	if mayFuse {
		return Launch / usualDepth
	}
	return Launch
}

// SoloGroup returns the size of a work-group that is to do launches of at most some work-items.
func SoloGroup(items int64, target ir.Target) int64 {
	return min((items+Warp-1)/Warp*Warp, target.MaxGroup, target.MaxLocal[0])
}

// LocalRoom returns the bytes of local memory in which a work-group gains by keeping what it stores and loads again.
func LocalRoom(target ir.Target) int64 {
	if !target.GPU {
		return 0
	}
	return target.LocalBytes - spareLocal
}

// ResidentGroups returns how many work-groups of a size the device runs at a time.
func ResidentGroups(size int64, target ir.Target) int64 {
	if !target.GPU {
		return max(target.ComputeUnits, 1)
	}
	return max(target.ComputeUnits, 1) * max(residentItems/size, 1)
}

// Redone returns the nanoseconds, beyond its arithmetic, that it takes each work-group of a range to start with some work.
func Redone(w Work, r ir.Range, target ir.Target) float64 {
	groups := float64(r.Items() / r.GroupSize())
	fetches := w.Bytes * groups / float64(max(target.ComputeUnits, 1))
	if !target.GPU {
		return fetches / cpu.fetched
	}
	// The work-groups that a unit holds together fetch the same bytes once.
	waves := math.Ceil(groups / float64(ResidentGroups(r.GroupSize(), target)))
	return waves*w.Bytes/gpu.fetched + (waves-1)*waveTime
}

// Spread returns the nanoseconds that some work adds to a launch on the whole device.
func Spread(w Work, target ir.Target) float64 { return Time(w, target) - Launch }
