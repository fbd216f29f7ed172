package cost

import "github.com/fusec/fusec/ir"

// Drivers take more than linear time to build a kernel, so a group ends at some size. In a chain that hands on a word
// or two for each work-item, that cut costs nothing beside so much code. But the stages of a chemical mechanism hand on
// hundreds, all of which a cut sends through memory. So the limits grow with a group's width, which is the most bytes
// that a work-item of one member has to itself:
//
//	1,000 steps on a[i]                         4 bytes wide: cut after 12,000 operations
//	25 kernels on rates[r*n + i], r below 400   1,600 bytes wide: after 48,000

const (
	// fusedCode bounds the operations of a fused kernel.
	fusedCode = 12000
	// manyPlaces is the distinct accesses past which a build takes seconds, while the launch that one more merge would
	// save is nothing beside so much work.
	manyPlaces = 256
	// The limits grow for a group that is wider than narrow, until it is as wide as widest.
	narrow, widest = 256, 1024
)

// CodeLimit bounds the operations of a fused kernel of some [Width].
func CodeLimit(width int64) int { return fusedCode * int(min(max(width, narrow), widest)) / narrow }

// PlaceLimit bounds its distinct accesses. It grows faster, since most accesses of a wide group are forwarded, and never
// reach the driver.
func PlaceLimit(width int64) int {
	if width <= narrow {
		return manyPlaces
	}
	return 4 * int(min(width, widest))
}

// Width returns the bytes that each of a kernel's work-items has to itself. It leaves out the accesses in loops, for which no
// register could stand, and what neighbours share.
func Width(k *ir.Kernel, moved []Moved, items float64) (width int64) {
	straight := map[*ir.Memory]int64{}
	for _, v := range k.Body {
		if v.Op.IsAccess() {
			straight[v.Mem] += v.Accessed().Size()
		}
	}
	for _, m := range moved {
		width += min(straight[m.Mem], int64(max(m.Read, m.Written)/items))
	}
	return width
}
