package cost

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// eagerness is the nanoseconds that a launch less is worth when everything is to be fused.
const eagerness = 1e9

// Price returns what a launch of some nanoseconds counts for in a search, which may be for the fewest launches.
func Price(time float64, fewest bool) float64 {
	if fewest {
		return time + eagerness
	}
	return time
}

// RivalTime returns what launches that [Time] puts at some nanoseconds come to, beside a stream's estimate. On an H100, those
// of ten programs took a fifth longer than it says.
func RivalTime(time float64, target ir.Target) float64 {
	if !target.GPU {
		return time
	}
	return time + 0.2*max(time-Launch, 0)
}

// StreamPrice is Price for a stream of some steps. Where launches are equally few, other code is preferred.
func StreamPrice(time float64, steps int, fewest bool, choice StreamChoice) float64 {
	switch {
	case choice.Steps > 0:
		return time - float64(steps-1)*eagerness
	case fewest:
		return time + eagerness*1.01
	}
	return time
}

// A Stage is the work of a streamed stage in one cell.
type Stage struct {
	Ops, Code, Registers float64
	// Gathered is the bytes that it loads and stores by itself.
	Gathered float64
	// Stalls counts what a GPU overlaps with nothing: its own loads, and long operations on doubles, which branch.
	Stalls float64
	// Branches is set if it has such operations.
	Branches bool
	// Scalar is set if a CPU's driver is unlikely to vectorize it.
	Scalar bool
}

// OfStage returns the work of a stage's code, whose accesses to one memory cost nothing.
func OfStage(k *ir.Kernel, a *access.Analysis, ports *ir.Memory, target ir.Target) Stage {
	s := Stage{Code: float64(Code(k.Body)), Registers: Registers(k.Body)}
	onData := map[*ir.Value]bool{}
	Visit(k.Body, a, func(v *ir.Value, times float64) {
		onData[v] = !v.Op.Pure()
		for _, arg := range v.Args {
			onData[v] = onData[v] || onData[arg]
		}
		s.Scalar = s.Scalar || v.Op == ir.OpLoop || v.Type.Lanes() > 1
		switch {
		case v.Op.IsAccess() && v.Mem != ports && v.Space() == ir.Global:
			s.Gathered, s.Ops = s.Gathered+times*float64(v.Accessed().Size()), s.Ops+4*times
			s.Stalls += times * lo.Ternary(v.Op == ir.OpLoad, 1.0, 0)
			s.Scalar = s.Scalar || !target.GPU && AccessWeight(a.Access(v), a, target) > 2
		case onData[v]:
			s.Ops += times * Weight(v, target)
			if Branches(v) {
				s.Stalls, s.Branches = s.Stalls+times, true
			}
		default: // most of what depends on the cell alone is shared by a block, or leaves the loop
			s.Ops += times * Weight(v, target) / 8
		}
	})
	return s
}

// SectorCells is the words in a [Sector].
const SectorCells = Sector / 4

// A StreamShape is the cells that a work-item has, and the work-items of a group, along two axes.
type StreamShape struct {
	Block, Group [2]int64
	// Interior is set if inner tiles get a loop of their own.
	Interior bool
}

// A StreamChoice overrides the model where it is not zero.
type StreamChoice struct {
	// Steps bounds the commands of a launch; if it is negative, nothing is streamed.
	Steps        int
	Block, Group [2]int64
	Chunk        int64
}

// StreamBlocks returns the blocks that are worth timing, whatever the grid. On a CPU they are tiles.
func StreamBlocks(target ir.Target) [][2]int64 {
	if target.GPU {
		return [][2]int64{{1, 1}, {2, 1}, {4, 1}, {2, 2}}
	}
	return [][2]int64{{256, 1}, {1024, 1}, {256, 16}}
}

// StreamShapes returns those worth an estimate, for a grid of two dimensions or a deep one of three.
func StreamShapes(deep bool, target ir.Target, choice StreamChoice) (shapes []StreamShape) {
	blocks, groups := [][2]int64{{4, 1}, {2, 1}, {1, 1}}, [][2]int64{{128, 1}, {256, 1}}
	if deep {
		blocks, groups = [][2]int64{{4, 2}, {4, 1}, {2, 2}, {2, 1}, {1, 1}}, [][2]int64{{16, 16}, {32, 16}, {32, 8}, {16, 8}}
	}
	if choice.Block[0] > 0 && (deep || choice.Block[1] == 1) {
		blocks = [][2]int64{choice.Block}
	}
	if choice.Group[0] > 0 {
		groups = [][2]int64{choice.Group}
	}
	for _, block := range blocks {
		for _, group := range groups {
			if group[0]*group[1] <= min(target.MaxGroup, target.MaxLocal[0]) {
				shapes = append(shapes, StreamShape{block, group, deep})
			}
		}
	}
	return shapes
}

// LoadsAhead returns the trips by which a stream's loads should start early, given the 32-bit values of one cell's.
func LoadsAhead(values int64, deep bool) int64 {
	if deep || values > 6 {
		return 0
	}
	return 1
}

// A Flow is the loads, or the stores, of one field.
type Flow struct {
	// Each cell has a Word of some bytes, a Stride from the next; one access moves some Lanes of them.
	Word, Stride, Lanes int64
	// Sparse is set if few cells have any.
	Sparse bool
}

// A Stream is a launch whose work-groups each walk through some rows of a tile.
type Stream struct {
	// A work-group has Items work-items, each with some Cells. Owned is the part of all those that is no halo.
	Items        int64
	Cells, Owned float64
	// Each of the Tiles has some Rows, and each chunk of those takes Fill trips more.
	Tiles, Rows, Fill int64
	// Chunk is the rows of a work-group, or 0 if the model is to choose.
	Chunk, Ahead int64
	// Deep is set if a row has two dimensions.
	Deep bool
	// A work-group of many items runs Stages, and one of a single item Sweeps.
	Stages        []Stage
	Sweeps        []Sweep
	Loads, Stores []Flow
	// A work-item has Kept 32-bit values from trip to trip, and Exchanged as many through LocalBytes of its group.
	Kept, Exchanged float64
	LocalBytes      int64
}

// What a streamed launch takes on a GPU, fitted to 150 launches of twelve programs on an H100, to within a tenth on average.
const (
	// The bytes of local memory, and of the shared cache, that fall to one compute unit.
	localPerUnit, cachePerUnit = 200 << 10, 192 << 10
	// windowBytes is what a unit moves in a nanosecond, and loadLatency the nanoseconds for which a trip waits for its loads.
	windowBytes, loadLatency = 23, 560
	// A stall costs some operations, and some nanoseconds in which its work-item does nothing else.
	stallOps, stallTime = 23, 80
	// driftRows is the rows after which neighbouring work-groups are so far apart that half their halos miss the cache.
	driftRows = 120
	// windowItems keep a unit busy. In three dimensions, a block of fewer cells than fullBlock takes smallBlock times as long.
	windowItems, fullBlock, smallBlock = 340, 8, 1.17
	// With more registers than windowRegisters, times are erratic, and up to crowdedWindow times as long.
	windowRegisters, crowdedWindow = 176, 1.5
	// windowCode bounds the operations of one trip.
	windowCode = 4000
)

// A trip is what one work-item does in one.
type trip struct {
	// chain is the nanoseconds for which its operations wait for each other.
	ops, accesses, chain float64
	// loaded and stored are bytes.
	loaded, stored  float64
	code, registers float64
	unroll          int64
}

func (s Stream) trip() trip {
	t, working := trip{ops: 8 + s.Exchanged, accesses: s.Exchanged}, 0.0
	for _, st := range s.Stages {
		t.ops, t.code, working = t.ops+s.Cells*(st.Ops+stallOps*st.Stalls)+1, t.code+s.Cells*st.Code, max(working, st.Registers)
		t.loaded, t.chain = t.loaded+s.Cells*st.Gathered/4, t.chain+min(3*st.Ops, 20)+s.Cells*stallTime*st.Stalls
	}
	flow := func(f Flow, bytes *float64) {
		count := s.Cells / float64(f.Lanes)
		t.ops += 2 * count
		if !f.Sparse {
			*bytes += s.Cells * float64(f.Word)
			t.accesses += count * s.Cells * float64(f.Stride) / 4
		}
	}
	for _, f := range s.Loads {
		flow(f, &t.loaded)
	}
	for _, f := range s.Stores {
		flow(f, &t.stored)
	}
	t.registers, t.unroll = 10+1.33*s.Kept+2*working, 2
	// Two trips in an iteration save a move for each value that is kept, and take more registers. Where there are branches,
	// the driver moves values anyway.
	if branches := slices.ContainsFunc(s.Stages, func(st Stage) bool { return st.Branches }); branches || t.registers > windowRegisters {
		t.registers, t.unroll = 10+0.95*s.Kept+1.5*working, 1
		if !branches {
			t.ops, t.registers = t.ops+0.6*s.Kept, t.registers+0.3*s.Kept
		}
	}
	return t
}

// Unroll returns the trips in one iteration of a GPU's loop.
func (s Stream) Unroll() int64 { return s.trip().unroll }

// WindowTime returns the nanoseconds that the launch takes on a GPU, or infinity if it does not fit, and the chunk for that.
//
// One wave of work-groups, each with a long chunk, is fastest; but if the driver takes a few more registers than was
// thought, that becomes two. So each chunk is priced for fewer registers and for more, as well.
func (s Stream) WindowTime(target ir.Target) (best float64, chunk int64) {
	t, units := s.trip(), float64(max(target.ComputeUnits, 1))
	best = math.Inf(1)
	if t.registers > maxRegisters-24 || s.resident(t.registers) < 1 || t.code > windowCode || s.LocalBytes >= target.LocalBytes {
		return best, 0
	}
	few, usual, many := s.resident(0.93*t.registers), s.resident(t.registers), max(s.resident(1.1*t.registers), 1)
	for _, perUnit := range []float64{1, 2, 3, many, usual, 2 * many, 4 * many, 8 * many, 16 * many} {
		chunks := max(math.Floor(perUnit*units/float64(s.Tiles)), 1)
		rows := cmp.Or(s.Chunk, int64(math.Ceil(float64(s.Rows)/chunks)))
		time := Launch + (s.walk(t, rows, few, units)+s.walk(t, rows, usual, units)+s.walk(t, rows, many, units))/3
		if time < best {
			best, chunk = time, rows
		}
	}
	return best, chunk
}

// resident returns the work-groups that a compute unit holds.
func (s Stream) resident(registers float64) float64 {
	items := float64(s.Items)
	return math.Floor(min(registerFile/(math.Ceil(registers/8)*8)/items, residentItems/items, localPerUnit/float64(s.LocalBytes+spareLocal)))
}

// walk returns the nanoseconds in which all work-groups get through their chunks of some rows.
func (s Stream) walk(t trip, rows int64, resident, units float64) float64 {
	items, wait := float64(s.Items), loadLatency/float64(1+s.Ahead)
	if float64(s.Tiles*s.Rows)*items*s.Owned*(t.loaded+t.stored) < units*cachePerUnit {
		wait /= 2
	}
	groups := float64(s.Tiles*((s.Rows+rows-1)/rows)) / units
	waves, together := 1.0, math.Ceil(groups)*items
	if groups > resident {
		waves, together = groups/resident+0.35, resident*items
	}
	trips, busy := float64(rows+s.Fill), math.Sqrt(min(together/windowItems, 1))
	if together == items { // nothing runs while it waits at its barrier
		busy *= 0.8
	}
	if s.Deep && s.Cells < fullBlock {
		waves *= smallBlock
	}
	if t.registers > windowRegisters {
		waves *= crowdedWindow
	}
	cached := (1 - s.Owned) * driftRows / float64(driftRows+rows)
	memory := together * (t.loaded*(1-cached) + t.stored*s.Owned*float64(rows)/trips) / windowBytes
	return waves * trips * overlapped(memory, together*t.ops/gpu.ops/busy, together*t.accesses/gpu.accesses/busy, wait, t.ops+t.chain)
}
