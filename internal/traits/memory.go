package traits

import (
	"slices"

	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
)

// MayAccessUnknownMemory reports whether a kernel has an access whose memory is not known.
func MayAccessUnknownMemory(k *ir.Kernel) bool {
	return k.Any(func(v *ir.Value) bool { return v.Op.IsAccess() && v.Mem == nil })
}

// OwnBytes returns the size of the memory that a kernel declares in a space.
func OwnBytes(k *ir.Kernel, space ir.Space) (bytes int64) {
	for _, m := range k.Memories() {
		if m.Space == space {
			bytes += omega.RoundUp(m.Size, max(m.Align, 16))
		}
	}
	return bytes
}

// TableBytes returns the size of a kernel's tables.
func TableBytes(k *ir.Kernel) (bytes int64) {
	for _, m := range k.Memories() {
		bytes += int64(len(m.Init))
	}
	return bytes
}

// Written returns the memories that a kernel may change.
func Written(k *ir.Kernel) map[*ir.Memory]bool {
	written := map[*ir.Memory]bool{}
	for v := range ir.Walk(k.Body) {
		if v.Op == ir.OpStore || v.Op == ir.OpAtomic {
			written[v.Mem] = true
		}
	}
	return written
}

// BytesAcrossBarriers returns the size of the values that a work-item may compute before a barrier, and use after it.
func BytesAcrossBarriers(k *ir.Kernel) (bytes int64) {
	// stretch numbers the runs of code between barriers. A loop that has one starts and ends a run.
	stretch, now := map[*ir.Value]int{}, 0
	var number func(body []*ir.Value)
	number = func(body []*ir.Value) {
		for _, v := range body {
			stretch[v] = now
			waits := IsBarrier(v) || IsLoop(v) && (&ir.Kernel{Body: v.Body}).Any(IsBarrier)
			if waits {
				now++
			}
			number(v.Body)
			if waits {
				now++
			}
		}
	}
	number(k.Body)
	counted := map[*ir.Value]bool{}
	for v := range ir.Walk(k.Body) {
		for _, a := range append(slices.Clip(v.Args), v.Guard) {
			if a != nil && a.Op != ir.OpConst && stretch[a] != stretch[v] && !counted[a] {
				counted[a] = true
				bytes += a.Type.Size()
			}
		}
	}
	return bytes
}
