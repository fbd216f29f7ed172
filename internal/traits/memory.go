package traits

import (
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
