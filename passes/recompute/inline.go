package recompute

import (
	"math/bits"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// An inliner replaces loads of a consumer with the producer's code for what they read.
//
// The producer's code runs for any ids in its range, whether or not the load would have happened: the producer
// itself ran there, so that is safe. All the loads of one cell thus share one copy.
type inliner struct {
	*ssa.Rewriter
	*pass.Context
	producer *producer
	analysis *access.Analysis
	// wanted gives the loads to replace, with the stores that may have written there.
	wanted map[*ir.Value][]*access.Access
	// renamed gives the consumer's name for each memory of the producer.
	renamed map[*ir.Memory]*ir.Memory

	// loop is the innermost of the consumer's that is being copied.
	loop     *ir.Value
	copies   map[place]*ssa.Rewriter
	atoms    map[*affine.Atom][]*ir.Value // old values that are an atom plus a constant
	room     int
	replaced bool
	// stuck is a store that could not be computed again, if there was one.
	stuck *access.Access
}

// A place is a work-item of the producer, and where it is computed.
type place struct {
	ids   [3]*ir.Value
	guard *ir.Value
}

// inline returns nil if the code grows too large.
func (in *inliner) inline(consumer *ir.Kernel, extent ir.Range) *ir.Kernel {
	in.Rewriter, in.analysis = ssa.NewRewriter(ssa.New()), in.Analyze(consumer, extent)
	in.copies, in.atoms, in.room = map[place]*ssa.Rewriter{}, map[*affine.Atom][]*ir.Value{}, 4*cost.RecomputedCode
	in.Visit = in.visit
	in.Body(consumer.Body)
	if in.room < 0 {
		return nil
	}
	return simplify.Kernel(ssa.WithBody(consumer, in.Finish()), extent)
}

func (in *inliner) visit(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpLoop:
		outer, loop := in.copies, in.loop
		in.copies, in.loop = map[place]*ssa.Rewriter{}, v
		defer func() { in.copies, in.loop = outer, loop }()
	case in.wanted[v] != nil && in.room >= 0:
		return in.load(v)
	case v.Type.IsInt():
		if f := in.analysis.Signed(v); len(f.Terms) == 1 && f.Terms[0].Times == 1 {
			in.atoms[f.Terms[0].Atom] = append(in.atoms[f.Terms[0].Atom], v)
		}
	}
	return in.Copy(v)
}

// atom returns an I64 for an atom of the consumer, if it has a value from which to take that.
func (in *inliner) atom(a *affine.Atom) *ir.Value {
	for _, v := range in.atoms[a] {
		if in.Visible(in.New(v)) {
			return in.With(ir.OpSub, in.Resize(ir.I64, in.New(v), true), in.analysis.Signed(v).Const)
		}
	}
	return nil
}

// load returns what the last of the stores that wrote there stored, and else what is in memory.
func (in *inliner) load(v *ir.Value) *ir.Value {
	x, s := in.analysis.Access(v), in.analysis.Space
	var readings []reading
	missed := x.When
	for _, store := range in.wanted[v] {
		r, ok := reading{}, false
		if from := in.producer.sources[store]; from != nil {
			r, ok = from.read(x, in.analysis)
		}
		switch {
		case (!ok || len(in.wanted[v]) > 1) && in.Prover.Meet(x, store) == access.None:
		case !ok:
			in.stuck = store
			return in.Copy(v)
		default:
			readings, missed = append(readings, r), s.And(s.Not(r.hit), missed)
		}
	}
	covered := in.analysis.Never(missed)
	if readings == nil || !covered && len(readings) == 1 && in.Prover.Meet(x, readings[0].store) == access.None {
		return in.Copy(v)
	}
	values, hits := make([]*ir.Value, len(readings)), make([]*ir.Value, len(readings))
	rest := in.Draft(v)
	in.replaced = true
	for i, r := range readings {
		values[i], hits[i] = in.compute(r, x)
		rest.Guard = in.And(rest.Guard, in.Not(hits[i]))
	}
	var result *ir.Value
	if !covered {
		result = in.Emit(rest)
	}
	for i, value := range values {
		value = in.Part(v.Type, value, 0)
		if result != nil {
			value = in.Select(hits[i], value, result)
		}
		result = value
	}
	return result
}

// locate returns the work-item of a reading, under the guard that it is in the range, and whether the digits are its own.
func (in *inliner) locate(r reading, load *access.Access) (at place, hit, rest *ir.Value) {
	digits, rest := in.digits(r, load)
	atoms := map[*affine.Atom]*ir.Value{}
	for i, d := range r.digits {
		atoms[d.atom], hit = in.With(ir.OpAdd, in.With(ir.OpMul, digits[i], d.step), d.from), in.And(hit, in.Below(digits[i], d.count))
	}
	materialize := func(f affine.Form) *ir.Value {
		sum := in.Index(f.Const)
		for _, t := range f.Terms {
			sum = in.Binary(ir.OpAdd, sum, in.With(ir.OpMul, atoms[t.Atom], t.Times))
		}
		return sum
	}
	for d, id := range r.ids {
		at.ids[d] = materialize(id)
	}
	for _, l := range r.limits {
		hit = in.And(hit, in.Below(materialize(l.form), l.count))
	}
	at.guard = ssa.Inside(in.Builder, at.ids, in.producer.extent.Global)
	return at, hit, rest
}

// compute adds the producer's code for a reading, and returns the stored value and whether it was stored.
func (in *inliner) compute(r reading, load *access.Access) (value, hit *ir.Value) {
	at, hit, rest := in.locate(r, load)
	// A guard that depends on data may be there to save work.
	if !load.When.Known() || !load.Offset.Known() {
		at.guard = in.And(in.GuardOf(load.Value), at.guard)
	}
	at.guard = in.And(in.goesOn(load), at.guard)
	code := in.copyAt(at)
	for _, v := range in.producer.sources[r.store].slice {
		if code.New(v) == nil {
			code.Body([]*ir.Value{v})
		}
	}
	return code.New(r.store.Args[1]), in.And(in.And(hit, in.Is(rest, 0)), code.GuardOf(r.store.Value))
}

// goesOn returns the condition for another trip of the loop around a load, if the load happens only under it. A loop
// with no access in the trip that ends it can be fused and unrolled.
func (in *inliner) goesOn(load *access.Access) *ir.Value {
	if in.loop == nil {
		return nil
	}
	logic := ssa.NewLogic()
	if !logic.Implies(logic.Of(load.Guard), logic.Of(in.loop.Args[0])) || !in.Visible(in.New(in.loop.Args[0])) {
		return nil
	}
	return in.New(in.loop.Args[0])
}

// digits computes those of a reading from their forms, if it can, and else from the load's offset.
func (in *inliner) digits(r reading, load *access.Access) (digits []*ir.Value, rest *ir.Value) {
	for _, form := range append(slices.Clip(r.values), r.rest) {
		digits = append(digits, simplify.MaterializeWith(in.Builder, form, in.atom))
	}
	if !slices.Contains(digits, nil) {
		return digits[:len(r.values)], digits[len(r.values)]
	}
	// An offset below the lowest gives a digit that is huge or negative, and so out of range too.
	digits, rest = nil, in.With(ir.OpSub, in.New(load.Args[0]), r.lowest)
	for _, d := range r.digits {
		value := in.Index(0)
		switch {
		case d.count == 1:
		case d.weight&(d.weight-1) == 0: // this keeps the sign, and so the analysis sees through it
			value = in.With(ir.OpShrS, rest, int64(bits.TrailingZeros64(uint64(d.weight))))
		default:
			value = in.With(ir.OpDivU, rest, d.weight)
		}
		digits, rest = append(digits, value), in.Binary(ir.OpSub, rest, in.With(ir.OpMul, value, d.weight))
	}
	return digits, rest
}

// copyAt returns the rewriter that holds what has been computed of a work-item of the producer.
func (in *inliner) copyAt(at place) *ssa.Rewriter {
	if in.copies[at] == nil {
		r := ssa.UngroupedIDs(in.Builder, at.ids, in.producer.extent.Local).Rewriter(in.Builder, at.guard)
		withIDs := r.Visit
		r.Visit = func(v *ir.Value) *ir.Value {
			in.room--
			if in.renamed[v.Mem] != nil {
				return r.Move(v, in.renamed[v.Mem], r.Index(0))
			}
			return withIDs(v)
		}
		in.copies[at] = r
	}
	return in.copies[at]
}
