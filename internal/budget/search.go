package budget

// A search tries a further layout, another producer or a tile, in the hope of a gain. In a loop of equal commands its
// answers are known from the first trip, and it costs nothing. In a loop whose steps each have a kernel of their own
// it is new work every time. So kernels of each name have some steps of their own, and then draw on a reserve.

const (
	nameSteps = 1_000_000
	// The reserve is whole while no kernel has more variants than the levels of a hierarchy give it. Past that
	// they are the steps of a loop, which are many and gain little each, and it shrinks in proportion.
	searchSteps, fewVariants = 600_000_000, 16
	commandSearchSteps       = 250
	repaidSteps              = 30_000
	// valueSteps is what it costs to make, simplify and analyse one operation of a kernel.
	valueSteps = 400
)

type search struct {
	reserve int64
	taken   map[string]int64
	loop    bool
}

func newSearch(commands, variants int) search {
	reserve := searchSteps * fewVariants / int64(max(variants, fewVariants))
	return search{reserve: reserve + commandSearchSteps*int64(commands), taken: map[string]int64{}, loop: variants > fewVariants}
}

// Count notes that a kernel with a number of operations has been made.
func (b *Budget) Count(values int) { b.Used += valueSteps * int64(values) }

// MaySearch reports whether more may be tried for kernels of a name, and notes it if not.
func (b *Budget) MaySearch(name string) bool {
	if b.search.reserve > 0 || b.search.taken[name] < nameSteps {
		return true
	}
	b.deny(name).Loop = b.search.loop
	return false
}

// Repay notes that a launch has joined a long group, which makes up for the search that began that group.
func (b *Budget) Repay() { b.search.reserve += repaidSteps }

// Searched charges for a search that began when Used was at start.
func (b *Budget) Searched(name string, start int64) {
	if b.search.taken == nil {
		return
	}
	steps := b.Used - start
	b.search.taken[name] += steps
	b.search.reserve -= min(steps, max(b.search.taken[name]-nameSteps, 0))
}
