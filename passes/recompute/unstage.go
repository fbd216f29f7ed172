package recompute

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A tile is filled by several stores: its middle and each halo, or the trips of a loop. Which of them wrote the element that a load
// reads depends on the work-item's place in its group, but they mostly compute one function of the cell. So the code of one store,
// run for a work-item that need not exist, often stands for all:
//
//	tile[l+1] = a[x];  if (l == 0) tile[0] = a[max(x-1, 0)];  …  tile[l]
//
// The first store, run for l-1, gives a[x-1], which is wrong where x is 0. The second, run for l itself and without its guard, is
// right everywhere. Such candidates are guesses. A trial kernel holds them beside what each store did write, and the first is
// taken that is proved to agree with each of those where it wrote last (agree.go).

// An unstager replaces the loads of local memory whose stores can be computed again.
type unstager struct {
	*inliner
	kernel *ir.Kernel
	extent ir.Range
	// sources has the stores to local memory, and readings, for each load to replace, those that may have written there.
	sources  map[*access.Access]*source
	readings map[*ir.Value][]reading
	logic    *ssa.Logic
}

// A site is a load in the trial kernel, with what each of its stores wrote and whether it did so there.
type site struct {
	load          *ir.Value
	written, hits []*ir.Value
	candidates    []*ir.Value
}

// unstage returns a kernel with fewer loads of local memory, or nil.
func unstage(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	u := &unstager{kernel: k, extent: r, logic: ssa.NewLogic()}
	u.inliner = &inliner{Context: ctx, analysis: ctx.Analyze(k, r), producer: &producer{extent: ir.Range{Global: r.Local}}}
	u.findSources()
	if !u.findReadings() {
		return nil
	}
	sites := map[*ir.Value]site{}
	trial := u.build(func(v *ir.Value) *ir.Value {
		sites[v] = u.site(v)
		return sites[v].load
	})
	ctx.Budget.Count(ssa.Size(trial.Body))
	a, chosen := ctx.Analyze(trial, r), map[*ir.Value]int{}
	for _, x := range u.analysis.Accesses() {
		if s, ok := sites[x.Value]; ok {
			chosen[x.Value] = s.choose(a)
			if chosen[x.Value] < 0 {
				return nil
			}
		}
	}
	k = u.build(func(v *ir.Value) *ir.Value { return u.candidates(v)[chosen[v]]() })
	return simplify.Kernel(k, r)
}

func (u *unstager) findSources() {
	k, accesses := u.kernel, u.analysis.Accesses()
	movable := map[*ir.Value]bool{}
	for _, x := range accesses {
		overwrites := func(y *access.Access) bool { return y.Writes() && y.Mem == x.Mem && u.Prover.Meet(x, y) != access.None }
		movable[x.Value] = !x.Writes() && (x.Space() == ir.Global || x.Space() == ir.Constant) && !slices.ContainsFunc(accesses, overwrites)
	}
	order := traits.TopLevel(k)
	u.sources = map[*access.Access]*source{}
	for _, x := range accesses {
		if !isLocal(x.Value) || !x.Writes() {
			continue
		}
		slice, ok := sliceOf(k, x.Value, order, movable)
		if inv := invertOver(x, u.analysis.Local, u.analysis); ok && inv != nil && !slices.ContainsFunc(slice, mayTrap) {
			u.sources[x] = &source{inv, slice}
		}
	}
}

// findReadings reports whether some loads can be replaced, with little enough code.
func (u *unstager) findReadings() bool {
	u.readings = map[*ir.Value][]reading{}
	var earlier []*access.Access
	code := 0
	for _, x := range u.analysis.Accesses() {
		if isLocal(x.Value) && x.Writes() {
			earlier = append(earlier, x)
		} else if isLocal(x.Value) {
			if found := u.readingsOf(x, earlier); found != nil {
				u.readings[x.Value] = found
				code += cost.Code(u.sources[found[0].store].slice)
			}
		}
	}
	return len(u.readings) > 0 && code <= 2*cost.RecomputedCode
}

// readingsOf returns nil if one of the stores that a load may see cannot be computed again.
func (u *unstager) readingsOf(x *access.Access, stores []*access.Access) (found []reading) {
	for _, store := range stores {
		if store.Mem != x.Mem || u.Prover.Meet(x, store) == access.None {
			continue
		}
		if u.sources[store] == nil || x.Type.Lanes() > 1 {
			return nil
		}
		r, ok := u.sources[store].read(x, u.analysis)
		if !ok {
			return nil
		}
		found = append(found, r)
	}
	return found
}

// build returns the kernel with other values for the loads.
func (u *unstager) build(load func(*ir.Value) *ir.Value) *ir.Kernel {
	u.Rewriter, u.atoms = ssa.NewRewriter(ssa.New()), map[*affine.Atom][]*ir.Value{}
	u.Visit = func(v *ir.Value) *ir.Value {
		if u.readings[v] != nil {
			return load(v)
		}
		return u.visit(v)
	}
	u.Body(u.kernel.Body)
	return ssa.WithBody(u.kernel, u.Finish())
}

// site adds all that the proofs about a load need. Stores to a memory that is nowhere keep that from being swept away.
func (u *unstager) site(v *ir.Value) site {
	s, x := site{load: u.Copy(v)}, u.analysis.Access(v)
	nowhere := &ir.Memory{Space: ir.Private, Size: v.Type.Size(), Align: v.Type.Size()}
	for _, r := range u.readings[v] {
		at, hit, rest := u.locate(r, x)
		ids := u.inGroup(at.ids)
		hit = u.And(u.And(hit, u.Is(rest, 0)), u.And(at.guard, u.run(r.store, ids, v, false).GuardOf(r.store.Value)))
		s.written, s.hits = append(s.written, u.stored(r.store, ids, v)), append(s.hits, hit)
		u.Store(nowhere, u.Index(0), s.load, hit)
	}
	s.candidates = lo.Map(u.candidates(v), func(add func() *ir.Value, _ int) *ir.Value { return add() })
	for _, value := range slices.Concat(s.written, s.candidates, []*ir.Value{s.load}) {
		u.Store(nowhere, u.Index(0), value, nil)
	}
	return s
}

// candidates returns functions that add one each: a store's code for the ids that its digits spell, whether or not those are in range;
// or for the work-item at the distance from which it serves a corner of the group.
func (u *unstager) candidates(v *ir.Value) (all []func() *ir.Value) {
	for _, r := range u.readings[v] {
		all = append(all, func() *ir.Value {
			at, _, _ := u.locate(r, u.analysis.Access(v))
			return u.stored(r.store, u.inGroup(at.ids), v)
		})
	}
	for _, r := range u.readings[v] {
		if distance, ok := u.distance(r); ok {
			all = append(all, func() *ir.Value { return u.stored(r.store, u.moved(distance), v) })
		}
	}
	return all
}

// inGroup returns the ids of a work-item of the same group.
func (u *unstager) inGroup(local [3]*ir.Value) ssa.IDs {
	ids := ssa.LaunchIDs(u.Builder)
	for d, size := range u.extent.Local {
		ids.Local[d], ids.Global[d] = local[d], u.Binary(ir.OpAdd, u.With(ir.OpMul, ids.Group[d], size), local[d])
	}
	return ids
}

// moved returns the ids of the work-item at a distance, which may be in the next group. A test for the grid's edge has often become
// one of the group's id.
func (u *unstager) moved(distance [3]int64) ssa.IDs {
	ids := ssa.LaunchIDs(u.Builder)
	for d, size := range u.extent.Local {
		if distance[d] != 0 {
			ids.Global[d] = u.With(ir.OpAdd, ids.Global[d], distance[d])
			later := u.With(ir.OpAdd, ids.Global[d], size) // which is not negative
			ids.Local[d], ids.Group[d] = u.With(ir.OpRemU, later, size), u.With(ir.OpSub, u.With(ir.OpDivU, later, size), 1)
		}
	}
	return ids
}

// distance returns the ids of the work-item that stores less those of one that reads it, if one in a corner of the group does.
func (u *unstager) distance(r reading) (distance [3]int64, ok bool) {
	s := u.analysis.Space
	for corner := range int64(8) {
		reader, digits := map[*affine.Atom]affine.Form{}, map[*affine.Atom]affine.Form{}
		for d, id := range u.analysis.Local {
			if !id.IsConst() {
				reader[id.Terms[0].Atom] = affine.Number(corner >> d & 1 * id.Bounds().Hi)
			}
		}
		there := s.Substitute(reader)
		ok = there.Form(r.rest).Equal(affine.Form{})
		for i, d := range r.digits {
			value := there.Form(r.values[i])
			ok = ok && value.IsConst() && value.Const >= 0 && value.Const < d.count
			digits[d.atom] = value.Times(d.step).Plus(d.from)
		}
		if ok {
			for d, id := range r.ids {
				distance[d] = s.Substitute(digits).Form(id).Const - there.Form(u.analysis.Local[d]).Const
			}
			break
		}
	}
	return distance, ok
}

// stored adds the value that a store would have in a work-item if its guard held there, for a load.
func (u *unstager) stored(store *access.Access, ids ssa.IDs, load *ir.Value) *ir.Value {
	return u.Part(load.Type, u.run(store, ids, load, true).New(store.Args[1]), 0)
}

// run adds the code of a store for a work-item, under a load's guard. It may assume that the store's own guard holds.
func (u *unstager) run(store *access.Access, ids ssa.IDs, load *ir.Value, assume bool) *ssa.Rewriter {
	code := ids.Rewriter(u.Builder, u.GuardOf(load))
	withIDs, guard := code.Visit, u.logic.Of(store.Guard)
	code.Visit = func(v *ir.Value) *ir.Value {
		if assume && v.Type == ir.Bool {
			for _, truth := range []bool{true, false} {
				if u.logic.Implies(guard, u.logic.OfLiteral(ssa.Literal{Value: v, Negated: !truth})) {
					return u.Bool(truth)
				}
			}
		}
		return withIDs(v)
	}
	code.Body(u.sources[store].slice)
	return code
}

// choose returns the first candidate that may stand for the load, or -1.
func (s site) choose(a *access.Analysis) int {
	space := a.Space
	last, missed := make([]*affine.Cond, len(s.hits)), a.When(s.load)
	for i, hit := range slices.Backward(s.hits) {
		last[i], missed = space.And(a.Cond(hit), missed), space.And(space.Not(a.Cond(hit)), missed)
	}
	if newest := len(s.hits) - 1; a.Never(space.And(space.Not(a.Cond(s.hits[newest])), a.When(s.load))) {
		return newest // which is just what that store did
	}
	if !a.Never(missed) { // it may read what nobody has stored
		return -1
	}
	return slices.IndexFunc(s.candidates, func(candidate *ir.Value) bool {
		for i, written := range s.written {
			if !agree(candidate, written, last[i], a) {
				return false
			}
		}
		return staysInside(candidate, a, map[*ir.Value]bool{})
	})
}

// staysInside reports whether each load that a value needs is within its memory.
func staysInside(v *ir.Value, a *access.Analysis, seen map[*ir.Value]bool) bool {
	if v == nil || seen[v] || v.Op == ir.OpPhi || v.Op == ir.OpResult || isLocal(v) { // these are not the candidate's own
		return true
	}
	seen[v] = true
	if v.Op == ir.OpLoad {
		x := a.Access(v)
		if !a.Never(a.Space.And(a.Space.Not(a.Space.Inside(x.Offset, affine.Interval{Hi: v.Mem.Size - x.Size})), x.When)) {
			return false
		}
	}
	return staysInside(v.Guard, a, seen) && lo.EveryBy(v.Args, func(arg *ir.Value) bool { return staysInside(arg, a, seen) })
}
