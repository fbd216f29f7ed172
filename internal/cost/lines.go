package cost

import (
	"cmp"
	"math"

	"github.com/fusec/fusec/ir"
)

// LineLanes is the cells that a vectorized loop on a CPU does in one iteration: four vectors of 256 bits.
const LineLanes = 32

// LineShapes returns the greatest sizes of a tile that are worth an estimate on a CPU.
func LineShapes(deep bool, choice StreamChoice) [][2]int64 {
	switch {
	case choice.Block[0] > 0 && (deep || choice.Block[1] == 1):
		return [][2]int64{choice.Block}
	case deep:
		return [][2]int64{{512, 32}, {512, 16}, {256, 32}, {256, 16}, {128, 16}, {64, 16}, {64, 8}}
	}
	return [][2]int64{{2048, 1}, {1024, 1}, {512, 1}, {256, 1}, {128, 1}}
}

// A Sweep is a loop over some Cells in each of some Rows of a tile. In each it runs some Stages, and moves some 32-bit
// Words to or from line buffers. If it is Exact, its last few cells are done one by one.
type Sweep struct {
	Rows, Cells, Words float64
	Stages             []Stage
	Exact              bool
}

// What one core does with line buffers, measured with PoCL on a Xeon with AVX-512.
const (
	// lineBytes bounds the buffers of a work-item, which are on a thread's stack and should stay in the second cache.
	lineBytes = 512 << 10
	// lineWords is the 32-bit values that it moves to or from them in a nanosecond.
	lineWords = 48
	// lineStart is the nanoseconds that a loop takes to start, and rowStart those for which memory is slow at a new row.
	lineStart, rowStart = 6, 80
	// lineCode bounds the operations of a kernel, so that it builds in a second or two.
	lineCode = 1500
)

// LineTime returns the nanoseconds that the launch takes on a CPU, or infinity if it does not fit, and the chunk for that.
// A core fetches, computes and stores by turns, so the three add up.
func (s Stream) LineTime(target ir.Target) (best float64, chunk int64) {
	var trip, code float64
	for _, loop := range s.Sweeps {
		cell, cells, scalar := loop.Words/lineWords, loop.Cells, false
		for _, st := range loop.Stages {
			cell, code, scalar = cell+st.Ops/cpu.ops+st.Gathered/4/cpu.bytes, code+st.Code, scalar || st.Scalar
		}
		switch {
		case scalar:
			cell *= Scalar
		case loop.Exact:
			cells += min(cells, LineLanes/2) * Scalar
		default:
			cells += LineLanes / 2
		}
		trip, code = trip+loop.Rows*(lineStart+cells*cell), code+40
	}
	rows := s.Sweeps[0].Rows
	for _, flows := range [][]Flow{s.Loads, s.Stores} {
		for _, f := range flows {
			if !f.Sparse {
				trip += rows*rowStart + s.Cells*(float64(f.Word)/cpu.bytes+float64(f.Stride)/4/lineWords)
			}
		}
	}
	best = math.Inf(1)
	if s.LocalBytes > lineBytes || code > lineCode {
		return best, 0
	}
	units := float64(max(target.ComputeUnits, 1))
	for _, perUnit := range []float64{1, 2, 4, 8, 16} {
		chunks := math.Ceil(perUnit * units / float64(s.Tiles))
		rows := cmp.Or(s.Chunk, int64(math.Ceil(float64(s.Rows)/chunks)))
		// Cores do not start together, so the last is busy for half a turn more.
		turns := math.Ceil(float64(s.Tiles*((s.Rows+rows-1)/rows))/units) + 0.5
		time := Launch + turns*(float64(rows+s.Fill/2)*trip+float64(s.LocalBytes)/4/lineWords)
		if time < best {
			best, chunk = time, rows
		}
	}
	return best, chunk
}
