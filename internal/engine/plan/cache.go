package plan

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/account"
	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// Plans are kept on disk. A key holds the whole graph as IR, and so every kernel, folded value, range and overlap.

// Identity tells apart the devices and drivers that may need other code.
func (d Device) Identity() string {
	return fmt.Sprintf("%q %q %q %+v", d.Platform, d.Version, d.Driver, d.Target)
}

// Entry returns the place in the cache of some kind of result for the planner's graph and options.
func (p *Planner) Entry(kind string) cache.Entry { return p.entry(kind, p.in.Graph()) }

// DeviceEntry returns the place of something that holds for all graphs on the planner's device.
func (p *Planner) DeviceEntry(kind string) cache.Entry {
	return cache.For(kind, p.in.Device.Identity())
}

func (p *Planner) entry(kind string, g *ir.Graph) cache.Entry {
	opts := p.opts.Passes
	if opts.Mode == passes.Never || p.in.Sizes != nil || cache.Dir() == "" {
		return cache.Entry{}
	}
	limit := -1
	if opts.Limit != nil {
		limit = max(*opts.Limit, 0)
	}
	scratch := lo.FromPtrOr(opts.ScratchLimit, -1)
	opts.Limit, opts.ScratchLimit, opts.Observe = nil, nil, nil
	numbers := lo.Map(g.Buffers, func(b *ir.Buffer, _ int) int { return p.numbers[b] })
	return cache.For(kind, p.in.Device.Identity(),
		fmt.Sprint(opts, limit, scratch, p.opts.Strict, p.opts.Unoptimized),
		fmt.Sprint(p.in.Device.MemoryBytes, p.in.Device.MaxAllocBytes, p.in.Slots, p.given, numbers),
		withoutSlotValues(g).String())
}

// withoutSlotValues returns a graph with zeros in its slots, since nothing rests on their values.
func withoutSlotValues(g *ir.Graph) *ir.Graph {
	if !slices.ContainsFunc(g.Nodes, hasSlot) {
		return g
	}
	g = g.Clone()
	for _, n := range g.Nodes {
		for i, a := range n.Args {
			if a.Slot != 0 {
				n.Args[i].Bytes = make([]byte, len(a.Bytes))
			}
		}
	}
	return g
}

func hasSlot(n *ir.Node) bool {
	return slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Slot != 0 })
}

// stored is an entry: a graph after the passes, their report and account, and the Plan if the key holds all that it rests on.
type stored struct {
	Graph   string
	Report  Report
	Account *account.Account
	Plan    *Plan
}

// storedSteps bounds the steps of a stored Plan, so that a long graph still fits in an entry.
const storedSteps = 1 << 13

// store leaves out a Plan that a hook had a hand in, or that has a user's source: the key has only the IR of that.
func (p *Planner) store(entry cache.Entry, done transformed, made *Plan) {
	if entry == (cache.Entry{}) {
		return
	}
	if len(p.opts.After) > 0 || !lo.EveryBy(made.Programs, Program.Generated) || len(made.Steps) > storedSteps {
		made = nil
	}
	entry.Store(stored{done.graph.String(), done.report, done.account, made})
}

// load returns what the cache has for a graph.
func (p *Planner) load(entry cache.Entry, recorded *ir.Graph) (_ transformed, ok bool) {
	var s stored
	if !entry.Load(&s) {
		return transformed{}, false
	}
	g, err := ir.Parse(s.Graph)
	if err != nil {
		return transformed{}, false
	}
	done := transformed{graph: g, numbers: map[*ir.Buffer]int{}, report: s.Report, account: s.Account}
	for i, b := range recorded.Buffers { // the passes only add buffers
		if number, ok := p.numbers[b]; ok {
			done.numbers[g.Buffers[i]] = number
		}
	}
	copySlotValues(g, recorded)
	if len(p.opts.After) == 0 {
		done.plan = s.Plan
	}
	return done, true
}

func copySlotValues(to, from *ir.Graph) {
	values := map[int][]byte{}
	for _, n := range from.Nodes {
		for _, a := range n.Args {
			values[a.Slot] = a.Bytes
		}
	}
	for _, n := range to.Nodes {
		for i, a := range n.Args {
			if a.Slot != 0 {
				n.Args[i].Bytes = slices.Clone(values[a.Slot])
			}
		}
	}
}
