package recompute

import (
	"fmt"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A producer that its author has tiled cannot be computed again. But if each work-item of the consumer reads just one of its
// results, that work-item can run where the result is stored:
//
//	c[at] = sum; … y[i] = max(c[i], 0)      ⇒      c[at] = sum; y[at] = max(sum, 0)
//
// Each then runs at least once, since the stores cover all that is read. One may run again, when its element is stored
// again; it then writes the same places, and the last time counts.

// Epilogues moves consumers into the stores of their producers.
func Epilogues(g *ir.Graph, ctx *pass.Context) error {
	l, into := newList(g, ctx), map[*ir.Node][]*ir.Node{}
	for at, n := range g.Nodes {
		if !pass.Specialized(n) || l.Fusions == 0 || ctx.ChoiceOf(n).Depth < 0 || !isEpilogue(n, ctx) {
			continue
		}
		t, name, start := l.newTrial(at), n.Kernel.Name, ctx.Budget.Used
		for place, tries := t.next(at), 0; place >= 0 && l.together(place, at) && tries < maxReaders; place, tries = t.next(place), tries+1 {
			if !ctx.Budget.MaySearch(name) {
				break
			}
			if made := t.after(place); made != nil {
				t.taken[place] = nothing
				t.commit(launch{node: made}, into)
				break
			}
		}
		ctx.Budget.Searched(name, start)
	}
	l.finish(g, into)
	return nil
}

// isEpilogue reports whether a node's work-items may run anywhere, and more than once, even on a value that is not the last.
func isEpilogue(n *ir.Node, ctx *pass.Context) bool {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{n.Kernel, n.Range}, func() bool {
		unfit := func(v *ir.Value) bool { return v.Op == ir.OpAddr || mayTrap(v) }
		return !traits.Cooperative(n.Kernel) && !n.Kernel.Any(unfit) && !slices.ContainsFunc(ctx.Accesses(n), func(x *access.Access) bool {
			return x.Ordered() || x.Writes() && x.Space() != ir.Global || !x.Offset.Known() || !x.When.Known()
		})
	})
}

// after returns the producer at a place with the trial's consumer in it, or nil if that is not legal or does not pay.
func (t *trial) after(place int) *ir.Node {
	from, consumer := t.nodes[place], t.node
	if !t.mixes(from) || !t.movable(from, place) {
		return nil
	}
	var both abi.Signature
	for i, p := range from.Kernel.Params {
		both.Give(p.Mem, from.Args[i])
	}
	renamed, key := map[*ir.Memory]*ir.Memory{}, ""
	for i, p := range consumer.Kernel.Params {
		renamed[p.Mem] = both.Adopt(&t.Spares, p.Mem, consumer.Args[i])
		key += fmt.Sprintf(" %p", renamed[p.Mem])
	}
	type question struct {
		consumer, producer *ir.Kernel
		extents            [2]ir.Range
		memories           string
	}
	k := pass.Once(t.Context, question{consumer.Kernel, from.Kernel, [2]ir.Range{consumer.Range, from.Range}, key}, func() *ir.Kernel {
		load, readings := t.handOver(from, consumer)
		if load == nil || len(readings)*cost.Code(consumer.Kernel.Body) > 2*cost.RecomputedCode {
			return nil
		}
		in := &inliner{Context: t.Context, producer: producerOf(consumer, t.Context), renamed: renamed}
		return t.declared(in.append(from, consumer.Kernel, load, readings), both.Params, from, consumer)
	})
	if k == nil {
		return nil
	}
	n := &ir.Node{Kernel: &ir.Kernel{Params: both.Params}, Range: from.Range, Args: both.Args}
	abi.Become(n, k)
	apart, time := t.Estimate(from)+t.Estimate(consumer), t.Estimate(n)
	if t.fits(n) != nil || !cost.RecomputePays(time, apart, t.Always) {
		return nil
	}
	return n
}

// handOver returns the one load through which a consumer sees what its producer stores, and for each of those stores the
// work-item that reads it. The load is nil if the two have anything else to do with each other.
func (t *trial) handOver(from, consumer *ir.Node) (load *access.Access, readings map[*ir.Value]reading) {
	p, c, a := producerOf(from, t.Context), producerOf(consumer, t.Context), t.Analyze(consumer.Kernel, consumer.Range)
	for _, x := range a.Accesses() {
		switch {
		case x.Writes():
		case t.meetsAny(x, p.stores[x.Mem]):
			if load != nil {
				return nil, nil
			}
			load = x
		case t.meetsAny(x, c.stores[x.Mem]):
			return nil, nil
		}
	}
	if load == nil || follows(load, c.stores[load.Mem], c.order, t.Context) {
		return nil, nil
	}
	for _, x := range a.Accesses() {
		inPlace := x.Mem == load.Mem && x.Args[0] == load.Args[0] && x.Size == load.Size
		if x.Writes() && (t.meetsAny(x, p.loads[x.Mem]) || !inPlace && t.meetsAny(x, p.stores[x.Mem]) ||
			!a.Never(a.Space.And(x.When, a.Space.Not(load.When)))) {
			return nil, nil
		}
	}
	inv, readings := invert(load, a), map[*ir.Value]reading{}
	if inv == nil || !access.Fill(p.stores[load.Mem], load.Hull()) {
		return nil, nil
	}
	for _, y := range p.stores[load.Mem] {
		if t.Prover.Meet(load, y) == access.None {
			continue
		}
		r, ok := inv.read(y, t.Analyze(from.Kernel, from.Range))
		if !ok || y.Ordered() {
			return nil, nil
		}
		readings[y.Value] = r
	}
	return load, readings
}

// append returns a producer with a consumer's code after each of some stores. The inliner's own producer is that consumer.
func (in *inliner) append(from *ir.Node, consumer *ir.Kernel, load *access.Access, readings map[*ir.Value]reading) *ir.Kernel {
	in.Rewriter, in.analysis = ssa.NewRewriter(ssa.New()), in.Analyze(from.Kernel, from.Range)
	in.atoms = map[*affine.Atom][]*ir.Value{}
	in.Visit = func(v *ir.Value) *ir.Value {
		made := in.visit(v)
		r, ok := readings[v]
		if !ok {
			return made
		}
		at, hit, rest := in.locate(r, in.analysis.Access(v))
		at.guard = in.And(in.And(in.GuardOf(v), at.guard), in.And(hit, in.Is(rest, 0)))
		in.copies = map[place]*ssa.Rewriter{}
		code := in.copyAt(at)
		others := code.Visit
		code.Visit = func(w *ir.Value) *ir.Value {
			if w == load.Value {
				return in.Part(w.Type, in.New(v.Args[1]), 0)
			}
			return others(w)
		}
		code.Body(consumer.Body)
		return made
	}
	in.Body(from.Kernel.Body)
	return simplify.Kernel(ssa.WithBody(from.Kernel, in.Finish()), from.Range)
}
