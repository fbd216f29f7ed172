package stream

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A launch is rewritten as stages, each of which gives some fields a new word in every cell of the grid: what the
// launch stores there, or else the word that the cell had. That is the last writer, whoever it was. The kernel
//
//	y = id + 1;  u[y*w] = u[y*w + 1];
//
// becomes u'(x, y) = x == 0 && 1 <= y <= n ? u(+1, 0) : u(0, 0). Stores that one work-item does to different
// cells go to different stages.

// A stage is a function of a cell.
type stage struct {
	// code has the cell for its global ids. It loads the i-th tap from byte i of ports, and stores the i-th result there.
	code    *ir.Kernel
	taps    []tap
	results []result
	// lookups are the loads that a GPU starts early.
	lookups []lookup
	// reads holds, for each tap, cells of its field outside which no word matters.
	reads []*affine.Cond
	// wraps tells the axes along which a tap may be across the grid's edge.
	wraps [3]bool
	// scatters is set if the code has stores of its own, and no results. It must then run once for each cell.
	scatters bool
	// partial is set if the code could fault, or never end, or store, on words that are not the right ones.
	partial bool
	// usual holds the choices that depend on the cell alone, if the stage writes most cells.
	usual map[*ir.Value]bool
	inner interior
	work  cost.Stage
}

// ports stands, in the code of every stage, for its taps and its results.
var ports = &ir.Memory{Name: "ports", Space: ir.Global, Align: 1}

// A result is a field that a stage writes: certainly in some cells, and in none outside some others.
type result struct {
	field     *field
	must, may *affine.Cond
}

// A stager makes one stage.
type stager struct {
	arrays
	*update
	made stage
}

// overCells returns the kernel with a work-item for each cell, which does the work of the one that may write there.
// Unless the stage scatters, its stores go to the ports, each at its field's number.
func (s *stager) overCells(inv inverse, stores []landing) *ir.Kernel {
	b, cells := ssa.New(), access.Analyze(&ir.Kernel{}, s.grid.extent())
	space, m := cells.Space, materializer{Builder: b}
	var own ssa.IDs
	with, inRange := map[*affine.Atom]affine.Form{}, affine.True
	for d, r := range inv.ids {
		id := r.of(space, cells.Global)
		own.Global[d] = simplify.Materialize(b, id)
		inRange = space.And(inRange, space.Inside(id, affine.Interval{Hi: s.node.Range.Global[d] - 1}))
		for _, x := range stores {
			for _, leaf := range new(affine.Walker).Forms(x.Offset).Leaves {
				if leaf.Tag == (access.ID{Op: ir.OpGlobalID, Dim: d}) {
					with[leaf] = id
				}
			}
		}
	}
	// The offsets' forms hold only for ids in the range, so those are taken into the cells' space as they are.
	there := space.ImportWith(with)
	lands := lo.Map(stores, func(x landing, _ int) *affine.Cond {
		return x.field.isAt(there.Form(x.Offset), inv.fixed, cells, inRange)
	})
	r := own.Rewriter(b, m.cond(space.And(inRange, space.Or(lands...))))
	copyValue := r.Visit
	r.Visit = func(v *ir.Value) *ir.Value {
		if v.Op != ir.OpStore || s.made.scatters {
			return copyValue(v)
		}
		for i, x := range stores {
			if x.Value != v {
				continue
			}
			f := x.field
			guard := b.And(r.GuardOf(v), m.cond(lands[i]))
			b.Store(ports, b.Index(int64(f.number)), b.Part(f.word, r.New(v.Args[1]), 0), guard)
			if !slices.ContainsFunc(s.made.results, func(r result) bool { return r.field == f }) {
				s.made.results = append(s.made.results, result{field: f})
			}
		}
		return nil
	}
	r.Body(s.node.Kernel.Body)
	return simplify.Kernel(ssa.WithBody(s.node.Kernel, b.Finish()), s.grid.extent())
}

// isAt returns the condition that a cell has its word of the field at an offset, given that another condition holds.
// It is put axis by axis, so that a point or a column is a bound on each coordinate. The offset is likely to
// have the cell's own coordinates, or else some fixed ones.
func (f *field) isAt(offset affine.Form, fixed [3]int64, cells *access.Analysis, given *affine.Cond) *affine.Cond {
	s, rest := cells.Space, offset.Plus(-f.start)
	is := f.holds(s, cells.Global)
	if cells.Never(s.And(s.Not(s.Equal(rest, f.offset(cells.Global))), is, given)) {
		return is
	}
	cell, within := f.cellAt(s, rest)
	given = s.And(is, given)
	for axis, coordinate := range cell {
		for _, likely := range []affine.Form{cells.Global[axis], affine.Number(fixed[axis])} {
			if cells.Never(s.And(s.Not(s.Equal(coordinate, likely)), given)) {
				coordinate = likely
			}
		}
		is = s.And(is, s.Equal(coordinate, cells.Global[axis]))
	}
	return s.And(is, s.Equal(within, affine.Form{}))
}

// stage replaces the loads of such a kernel with taps, and its stores with one result for each field.
func (s *stager) stage(k *ir.Kernel, ctx *pass.Context) *stage {
	if ctx.Target.GPU {
		k = underItsGuard(k)
	}
	a := ctx.Analyze(k, s.grid.extent())
	t := &tapper{stager: s, Rewriter: ssa.NewRewriter(ssa.New()), analysis: a, toGrid: s.grid.importer(a)}
	t.Visit = t.visit
	t.Body(k.Body)
	for i := range s.made.results {
		t.finish(i, k)
	}
	s.made.code = simplify.Kernel(ssa.WithBody(k, t.Finish()), s.grid.extent())
	if ctx.Target.GPU && s.made.code.Any(func(v *ir.Value) bool { return v.Op == ir.OpLoad && v.Mem != ports }) {
		a = access.Analyze(s.made.code, s.grid.extent())
		s.made.takeLookups(a, func(x *access.Access) bool { return s.grid.dense(s.grid.importer(a).Cond(atMost(a.Space, x.When))) })
	}
	s.made.partial = s.made.scatters || s.made.mayFault()
	ctx.Budget.Count(2 * ssa.Size(k.Body))
	a = access.Analyze(s.made.code, s.grid.extent())
	s.made.work, s.made.usual = cost.OfStage(s.made.code, a, ports, ctx.Target), map[*ir.Value]bool{}
	if !ctx.Target.GPU {
		s.made.inner = s.grid.interiorOf(s.made.code, a)
	}
	dense := slices.ContainsFunc(s.made.results, func(r result) bool { return s.grid.dense(r.may) })
	for _, v := range s.made.code.Body {
		s.made.usual[v] = dense && ctx.Target.GPU && v.Op == ir.OpSelect && a.Cond(v.Args[0]).Known()
	}
	return &s.made
}

// importer takes what is said of a stage's global ids for the grid's cell.
func (g *grid) importer(a *access.Analysis) *affine.Mapper {
	with := map[*affine.Atom]affine.Form{}
	for axis, id := range a.Global {
		if !id.IsConst() {
			with[id.Terms[0].Atom] = g.cell[axis]
		}
	}
	return g.space.ImportWith(with)
}

// underItsGuard returns a kernel whose choices take for granted what the guards of all its operations say. A stage is
// run in every cell, so its driver could not.
func underItsGuard(k *ir.Kernel) *ir.Kernel {
	var guards [][]ssa.Literal
	for _, v := range k.Body {
		if v.Op.Guarded() && (!v.Op.Pure() || !ssa.SafeDivisor(v.Args[1])) {
			guards = append(guards, ssa.Literals(v.Guard))
		}
	}
	given := lo.Intersect(guards...)
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if v.Op != ir.OpSelect || v.Type == ir.Bool {
			return r.Copy(v)
		}
		rest := lo.Map(lo.Without(ssa.Literals(v.Args[0]), given...), func(l ssa.Literal, _ int) ssa.Literal {
			return ssa.Literal{Value: r.New(l.Value), Negated: l.Negated}
		})
		return r.Select(r.All(rest), r.New(v.Args[1]), r.New(v.Args[2]))
	})
}

type tapper struct {
	*stager
	*ssa.Rewriter
	analysis *access.Analysis
	toGrid   *affine.Mapper
	loaded   []*ir.Value // by tap
	depth    int         // of loops
}

func (t *tapper) visit(v *ir.Value) *ir.Value {
	switch {
	case v.Mem == ports:
		return nil
	case v.Op == ir.OpLoop:
		t.depth++
		defer func() { t.depth-- }()
	case v.Op == ir.OpLoad && v.Space() == ir.Global:
		b := abi.BufferOf(t.node, v.Mem)
		if word := t.load(v, t.arrays[b]); word != nil {
			return t.Part(v.Type, word, 0)
		}
		t.outside = append(t.outside, pass.Use{Buffer: b, Bytes: affine.Everything})
	}
	return t.Copy(v)
}

// load returns a load as a choice among taps, or nil.
func (t *tapper) load(v *ir.Value, from *array) (word *ir.Value) {
	if from == nil || from.grid != t.grid || t.depth > 0 || v.Type.Lanes() > 1 {
		return nil
	}
	readings, ok := from.readings(t.analysis.Access(v), t.analysis)
	if !ok {
		return nil
	}
	m := materializer{t.Builder, t.leaf}
	conds := lo.Map(readings, func(r reading, _ int) *ir.Value { return m.cond(r.chosen) })
	if slices.Contains(conds, nil) {
		return nil
	}
	word = t.Zero(from.word)
	for i, r := range slices.Backward(readings) {
		if i == len(readings)-1 {
			conds[i] = nil
		}
		word = t.Select(conds[i], t.tap(r.tap, r.when), word)
	}
	return word
}

// leaf returns the value behind a flag or an unknown integer.
func (t *tapper) leaf(a *affine.Atom) *ir.Value {
	old, _ := a.Tag.(*ir.Value)
	v := t.New(old)
	if a.Kind != affine.Unknown || !t.Visible(v) {
		return nil
	}
	if v.Type == ir.Bool {
		return v
	}
	return t.Resize(ir.I64, v, a.Lo < 0)
}

// tap returns a tap's word, which matters only where a condition holds.
func (t *tapper) tap(p tap, when *affine.Cond) *ir.Value {
	i := slices.Index(t.made.taps, p)
	if i < 0 {
		i = len(t.loaded)
		t.made.taps, t.made.reads = append(t.made.taps, p), append(t.made.reads, affine.False)
		t.loaded = append(t.loaded, t.Load(p.field.word, ports, t.Index(int64(i)), nil))
	}
	cells, wraps := t.grid.shifted(t.toGrid.Cond(atMost(t.analysis.Space, when)), p.at)
	for axis := range wraps {
		t.made.wraps[axis] = t.made.wraps[axis] || wraps[axis]
	}
	t.made.reads[i] = t.grid.bounded(t.grid.space.Or(t.made.reads[i], cells))
	return t.loaded[i]
}

// finish stores the i-th result: the word of the last store that happened, or else the one that the cell had.
func (t *tapper) finish(i int, k *ir.Kernel) {
	space, r := t.analysis.Space, &t.made.results[i]
	stores := lo.Filter(k.Body, func(v *ir.Value, _ int) bool { return v.Mem == ports && v.Args[0].Int == int64(r.field.number) })
	written := space.Or(lo.Map(stores, func(v *ir.Value, _ int) *affine.Cond { return t.analysis.When(v) })...)
	must, may := affine.False, atMost(space, written)
	if t.analysis.Never(space.And(space.Not(written), may)) {
		must = may
	}
	var word *ir.Value
	if t.analysis.Never(space.And(space.Not(must), r.field.holds(space, t.analysis.Global))) {
		must, may = affine.True, affine.True
	} else {
		word = t.tap(tap{field: r.field, keeps: true}, space.Not(must))
	}
	for _, v := range stores {
		if word == nil {
			word = t.New(v.Args[1])
		}
		word = t.Select(t.GuardOf(v), t.New(v.Args[1]), word)
	}
	r.must, r.may = t.toGrid.Cond(must), t.toGrid.Cond(may)
	t.Store(ports, t.Index(int64(i)), word, nil)
}

// mayFault reports whether a loop, or a load or a division that can fault, may depend on a tap.
func (s *stage) mayFault() bool {
	tainted := map[*ir.Value]bool{}
	return s.code.Any(func(v *ir.Value) bool {
		depends := tainted[v.Guard] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return tainted[a] })
		tainted[v] = depends || v.Mem == ports && v.Args[0].Int < int64(len(s.taps))
		faults := v.Op.Guarded() && v.Mem != ports && (!v.Op.Pure() || !ssa.SafeDivisor(v.Args[1]))
		return v.Op == ir.OpLoop || faults && depends
	})
}

// run adds the stage's code for a cell, under a guard.
func (s *stage) run(b *ssa.Builder, at [3]*ir.Value, guard *ir.Value, c connection) {
	r := ssa.IDs{Global: at}.Rewriter(b, guard)
	copyValue := r.Visit
	r.Visit = func(v *ir.Value) *ir.Value {
		switch answer, tests := s.inner.answers[v]; {
		case tests && c.inside:
			return b.Bool(answer)
		case v.Mem == ports && v.Op == ir.OpStore:
			c.write(int(v.Args[0].Int), r.New(v.Args[1]))
			return nil
		case v.Mem == ports:
			return c.read(int(v.Args[0].Int))
		case v.Op == ir.OpSelect && c.ignored(v.Args[1]):
			return r.New(v.Args[2])
		case v.Op == ir.OpSelect && c.ignored(v.Args[2]):
			return r.New(v.Args[1])
		case v.Type == ir.Bool && (v.Op == ir.OpAnd || v.Op == ir.OpOr):
			return b.Reassociate(v.Op, r.New(v.Args[0]), r.New(v.Args[1]))
		case s.usual[v]:
			chosen := r.Copy(v)
			c.branchless[chosen] = true
			return chosen
		case c.slots[v.Mem] != nil:
			return r.Move(v, c.slots[v.Mem], b.Index(0))
		}
		return copyValue(v)
	}
	r.Body(s.code.Body)
}

// A connection says what a stage's code is to mean where it is added.
type connection struct {
	// read gives the word of a tap, and write takes that of a result.
	read  func(tap int) *ir.Value
	write func(result int, word *ir.Value)
	// matters, if it is given, is false for each tap for whose word any other will do.
	matters []bool
	// slots gives the launch's name for each memory of the command's own.
	slots map[*ir.Memory]*ir.Memory
	// branchless collects the choices that nearly all cells make alike.
	branchless map[*ir.Value]bool
	// inside is set if the cell is taken to be in the stage's interior.
	inside bool
}

// ignored reports whether a value is the word of a tap that does not matter.
func (c connection) ignored(v *ir.Value) bool {
	return v.Mem == ports && int(v.Args[0].Int) < len(c.matters) && !c.matters[v.Args[0].Int]
}
