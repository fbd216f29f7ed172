package cost

import (
	"math"

	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A CPU runs a work-group on one thread. The code between two barriers becomes a loop over the work-items, which the driver
// takes about a tenth of a second to vectorize, and each value that crosses a barrier becomes an array on that thread's stack.

const (
	// cpuBarriers bounds the barriers that fusing gathers in one kernel.
	cpuBarriers = 64
	// StackLimit bounds the [Stack] of generated code. A thread has 8 MiB, and a driver keeps values of its own too, such as addresses.
	StackLimit = 3 << 20
)

// BarrierLimit bounds the [Barriers] of a fused kernel.
func BarrierLimit(target ir.Target) int {
	if target.CPU {
		return cpuBarriers
	}
	return math.MaxInt
}

// Barriers counts those in a kernel's code, however often each runs.
func Barriers(k *ir.Kernel) (count int) {
	for v := range ir.Walk(k.Body) {
		if traits.IsBarrier(v) {
			count++
		}
	}
	return count
}

// Stack returns the bytes that a CPU's driver keeps for a work-group while it waits at barriers.
func Stack(k *ir.Kernel, r ir.Range) int64 {
	if !k.Any(traits.IsBarrier) {
		return 0
	}
	return (traits.OwnBytes(k, ir.Private) + traits.BytesAcrossBarriers(k)) * r.GroupSize()
}
