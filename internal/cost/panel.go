package cost

import (
	"math"

	"github.com/fusec/fusec/ir"
)

// A PanelShape is a way to tile loops. All its numbers are powers of two.
type PanelShape struct {
	// A work-group has Items work-items. Some of them, the Adders along two axes, each have a Block of cells.
	Items         int64
	Adders, Block [2]int64
	// A round has some Trips, of which the driver is to Unroll some.
	Trips, Unroll int64
}

// PanelShapes returns those worth an estimate, or the one that was chosen.
func PanelShapes(target ir.Target, choice PanelShape) (shapes []PanelShape) {
	if !target.GPU || choice.Items < 0 {
		return nil
	}
	square := [2]int64{16, 16}
	all := []PanelShape{
		{256, square, [2]int64{8, 8}, 16, 16}, {256, square, [2]int64{8, 4}, 16, 16}, {256, square, [2]int64{4, 4}, 16, 16}, {256, square, [2]int64{2, 2}, 32, 16},
		{256, [2]int64{8, 1}, [2]int64{1, 1}, 256, 16}, {256, [2]int64{32, 1}, [2]int64{1, 1}, 128, 16}, {256, [2]int64{32, 1}, [2]int64{1, 1}, 64, 16},
		{256, [2]int64{256, 1}, [2]int64{1, 1}, 16, 16}, {128, [2]int64{128, 1}, [2]int64{1, 1}, 128, 16},
	}
	if choice.Items > 0 {
		all = []PanelShape{choice}
	}
	for _, s := range all {
		if s.Items <= min(target.MaxGroup, target.MaxLocal[0]) {
			shapes = append(shapes, s)
		}
	}
	return shapes
}

// A Panel is an operand of a loop: a Word of some bytes for each trip and each cell along an Axis, or a Single one
// for all. The nearest two have a Gap of some bytes.
type Panel struct {
	Axis      int
	Single    bool
	Word, Gap int64
}

// A PanelLoop has some Ops for each cell in each of its Trips, and some 32-bit values Carried between them.
type PanelLoop struct {
	Trips        int64
	Ops, Carried float64
	Panels       []Panel
}

// Panels is a launch with tiled loops.
type Panels struct {
	Cells [3]int64
	Loops []PanelLoop
	// Bytes go to or from device memory. Outside those loops, a cell has some Code, which does the Rest of its arithmetic.
	Bytes, Code, Rest float64
}

// Time returns the nanoseconds that the launch takes in a shape, or infinity if it does not fit.
func (p Panels) Time(s PanelShape, target ir.Target) float64 {
	const (
		latency   = 700
		codeLimit = 6000
	)
	tile, cells := [2]int64{s.Adders[0] * s.Block[0], s.Adders[1] * s.Block[1]}, float64(s.Block[0]*s.Block[1])
	groups := float64(p.Cells[2]) * math.Ceil(float64(p.Cells[0])/float64(tile[0])) * math.Ceil(float64(p.Cells[1])/float64(tile[1]))
	adders, items := float64(max(s.Adders[0]*s.Adders[1], 32)), float64(s.Items)
	// What one work-group does, and the time that it takes however little else runs.
	ops, code := adders*cells*p.Rest, cells*p.Code
	var accesses, fetched, registers, serial float64
	for _, l := range p.Loops {
		trips, each, held := float64(l.Trips), cells*l.Ops, cells*l.Carried
		for _, panel := range l.Panels {
			width, block, words := float64(tile[panel.Axis]), float64(s.Block[panel.Axis]), float64((panel.Word+3)/4)
			if panel.Single {
				width, block = 1, 1
			}
			each, held = each+math.Ceil(block*words/4), held+words*(block+width*float64(s.Trips)/items)
			ops, accesses = ops+trips*width*2, accesses+trips*words*(adders*math.Ceil(block/2)+2*width)
			fetched += trips * width * float64(min(max(panel.Gap, panel.Word), Sector))
		}
		ops, code, registers = ops+trips*adders*each, code+each*float64(s.Unroll), max(registers, held)
		serial += max(trips/float64(s.Trips)*latency, trips*max(each, 3))
	}
	if registers > maxRegisters/2 || code > codeLimit {
		return math.Inf(1)
	}
	units := float64(max(target.ComputeUnits, 1))
	perUnit, resident := math.Ceil(groups/units), math.Floor(min(registerFile/(registers+24), residentItems)/items)
	times := []float64{
		p.Bytes / units / gpu.bytes, perUnit * fetched / gpu.fetched, perUnit * ops / gpu.ops, perUnit * accesses / gpu.accesses,
		math.Ceil(perUnit/resident) * serial,
	}
	return Launch + overlapped(times...)
}

// overlapped returns the time for some things that go on side by side, though never wholly.
func overlapped(times ...float64) float64 {
	sum := 0.0
	for _, t := range times {
		sum += t * t * t
	}
	return math.Cbrt(sum)
}
