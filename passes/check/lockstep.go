package check

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Older GPU code ends a tree of sums with no barriers, and counts on the work-items of a warp running in lockstep:
//
//	if (l < 16) t[l] += t[l + 16];
//	if (l < 8) t[l] += t[l + 8];
//
// If t is volatile, the passes keep such work-items side by side. If it is not, this is a data race, and what it gives depends on
// the code that the driver makes. Only the source itself then gives what the program gives without fusec.
//
// A race does no harm if the loaded value goes unused, as when all the work-items load t[0] and only the first stores it. Nor
// does it if each work-item has first stored the same word there itself.

// A localRace is a store to local memory, and a load of the same bytes by another work-item with no barrier between them.
type localRace struct{ store, load *access.Access }

// findLocalRace returns a race that a node certainly has, or nil.
func findLocalRace(n *ir.Node, ctx *pass.Context) *localRace {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{n.Kernel, n.Range}, func() *localRace {
		isLocal := func(v *ir.Value) bool { return v.Op.IsAccess() && v.Space() == ir.Local }
		if !n.Kernel.Any(isLocal) {
			return nil
		}
		a := ctx.Analyze(n.Kernel, n.Range)
		f := &raceFinder{local: map[*ir.Value]*access.Access{}, demand: newDemand(n.Kernel, a)}
		f.varying = traits.Varying(n.Kernel, func(id *ir.Value) bool { return n.Range.Local[id.Int] > 1 })
		for _, x := range a.Accesses() {
			if isLocal(x.Value) {
				f.local[x.Value] = x
			}
		}
		return f.search(n.Kernel.Body, nil)
	})
}

// mostPairs bounds those that are compared in one kernel. A tree of sums has a few for each level.
const mostPairs = 256

type raceFinder struct {
	pairs   int
	local   map[*ir.Value]*access.Access
	demand  *demand
	varying map[*ir.Value]bool // within a work-group
}

// search cuts a body into stretches in which nothing orders the work-items, and looks at each. The body is that of the last of loops.
func (f *raceFinder) search(body, loops []*ir.Value) *localRace {
	start := 0
	for i, v := range body {
		if !(&ir.Kernel{Body: body[i : i+1]}).Any(traits.Orders) {
			continue
		}
		if race := f.within(body[start:i], loops); race != nil {
			return race
		}
		if traits.IsLoop(v) {
			if race := f.search(v.Body, append(slices.Clip(loops), v)); race != nil {
				return race
			}
		}
		start = i + 1
	}
	return f.within(body[start:], loops)
}

// within looks for a race in one stretch. Each access is compared with the last few of the other kind.
func (f *raceFinder) within(stretch, loops []*ir.Value) *localRace {
	stores, loads := map[*ir.Memory][]*access.Access{}, map[*ir.Memory][]*access.Access{}
	for v := range ir.Walk(stretch) {
		x := f.local[v]
		if x == nil {
			continue
		}
		own, others := loads, stores[x.Mem]
		if x.Writes() {
			own, others = stores, loads[x.Mem]
		}
		for _, y := range others[max(len(others)-window, 0):] {
			race := lo.Ternary(x.Writes(), localRace{store: x, load: y}, localRace{store: y, load: x})
			storedByAll := y.Writes() && !f.varying[y.Guard] && !f.varying[y.Args[0]] && !f.varying[y.Args[1]]
			if !storedByAll && f.certain(race, loops) {
				return &race
			}
		}
		own[x.Mem] = append(own[x.Mem], x)
	}
	return nil
}

// certain reports whether two accesses race in a work-item that uses what it loads.
func (f *raceFinder) certain(race localRace, loops []*ir.Value) bool {
	f.pairs++
	if f.pairs > mostPairs || !access.Collide(race.store, race.load, loops) { // which is quicker to ask
		return false
	}
	used := *race.load
	used.When = used.Algebra().And(used.When, f.demand.of(used.Value))
	return access.Collide(race.store, &used, loops)
}
