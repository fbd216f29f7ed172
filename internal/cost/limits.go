package cost

import (
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
)

// What no device states of itself, but passes must keep to. Sizes of hardware are from its makers' manuals. The rest
// were chosen by timing bench/workloads, on an H100 and with PoCL.

// BufferAlign is the bytes of alignment that OpenCL guarantees: those of its largest type. Bytes that move to scratch memory keep it.
const BufferAlign = 128

// Padded returns the bytes that a buffer takes, if another follows it in one allocation.
func Padded(bytes int64) int64 { return omega.RoundUp(bytes, BufferAlign) }

// GatheredBytes bounds the buffers that share one allocation. They can no longer take turns in memory.
const GatheredBytes = 16 << 20

// The bytes to which the arrays that passes make are aligned: a GPU's widest access, and a CPU's cache line and widest vector.
const (
	WideAlign = 16
	LineAlign = 64
)

// ShortestLine is the fewest cells of a flat launch that are worth folding into rows: those of one usual work-group.
const ShortestLine = UsualGroup

// How a GPU likes its work.
const (
	// Warp is the work-items that run in step, and WidestAccess the bytes that one of their loads or stores can move.
	Warp         = 32
	WidestAccess = 16
	// ItemsPerUnit is how many work-items each compute unit must have, to hide the latency of memory.
	ItemsPerUnit = 1024
	// UsualGroup is the work-items of a group, for a kernel that names none, and TileGroup for one with tiles.
	UsualGroup = 256
	TileGroup  = 128
	// SquareSide is that of a group in which accesses along rows and down columns both fill lines of the cache.
	SquareSide = 16
	// GroupRegisters bounds the 32-bit values that a work-item keeps across barriers: several groups must fit in a compute
	// unit, for one to load while another waits.
	GroupRegisters = 96
	// CrowdedRegisters is as many as a kernel must keep to be reordered. Below it, the order as written starts loads earlier.
	CrowdedRegisters = 160
	// CacheLine is the bytes of a line of the cache, Sector those that go to memory by themselves, and Page those after
	// which a CPU's cache uses the same sets again.
	CacheLine = 128
	Sector    = 32
	Page      = 4096
)

// How a CPU does.
const (
	// ShortestRow is the fewest cells that are worth a vector loop.
	ShortestRow = 16
	// TileRun and BorderRun are the most tiles, or cells of a border, that one work-item runs along.
	TileRun   = 4096
	BorderRun = 256
	// SmallLaunch is the work-items below which a kernel gains too little from loops to leave its own source.
	SmallLaunch = 1 << 14
)

// The bytes of private arrays.
const (
	// PromotedBytes bounds one that stands for a buffer; a larger one would spill to the memory that it is to save.
	PromotedBytes = 512
	// PrivateBytes bounds all those of a fused work-item.
	PrivateBytes = 16 << 10
	// StackBytes bounds those of a whole work-group, which a CPU keeps on one thread's stack. Promotion may go on to
	// PromotedStackBytes, which is still well within the 8 MiB that a thread has.
	StackBytes         = 512 << 10
	PromotedStackBytes = 1 << 20
)

// The size of a kernel, as [Code] counts it. A driver takes more than linear time to build one.
const (
	// RecomputedCode bounds a kernel with its producers in it.
	RecomputedCode = 4000
	// LaneCode bounds a kernel with lanes. Past it, arithmetic takes longer than memory does.
	LaneCode = 2000
	// GPUTileCode and CPUTileCode bound one tile: more is slower, as it outgrows the instruction cache.
	GPUTileCode = 2400
	CPUTileCode = 1500
)

// GroupSize returns the work-items that a group should have: few enough that every compute unit gets one.
func GroupSize(items int64, target ir.Target) int64 {
	size, least := int64(UsualGroup), int64(2*Warp)
	if !target.GPU {
		size = 1024
	}
	for size > least && items/size < target.ComputeUnits {
		size /= 2
	}
	return size
}

// LikeGroup is the local size of launches that share a program, whatever their ranges.
func LikeGroup() [3]int64 { return [3]int64{2 * Warp, UsualGroup / (2 * Warp), 1} }
