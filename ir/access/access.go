package access

import (
	"unique"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/budget"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
)

// An Access is a load, store or atomic operation, as all the work-items of a launch do it.
type Access struct {
	*ir.Value
	// It touches Size bytes from Offset on, in each work-item and iteration for which When holds.
	Offset affine.Form
	Size   int64
	When   *affine.Cond
	// Bytes holds every byte that it touches.
	Bytes affine.Interval

	analysis *Analysis
	modular  affine.Form
	stride   int64           // of Offset
	guarded  affine.Interval // Bytes, less what the plainest parts of When rule out
	rough    *Access
	shape    unique.Handle[string]
}

// Algebra returns the space that the access's forms are in.
func (x *Access) Algebra() *affine.Space { return x.analysis.Space }

// Writes reports whether the access may change memory.
func (x *Access) Writes() bool { return x.Op != ir.OpLoad }

// Reads reports whether the access may depend on what is in memory.
func (x *Access) Reads() bool { return x.Op != ir.OpStore }

// Ordered reports whether the access is atomic or volatile, so that other work-items may watch it.
func (x *Access) Ordered() bool { return x.Op == ir.OpAtomic || x.Volatile }

// Accesses returns the accesses of the kernel, in order.
func (a *Analysis) Accesses() []*Access {
	if a.accesses == nil {
		for v := range ir.Walk(a.kernel.Body) {
			if v.Op.IsAccess() {
				a.accesses = append(a.accesses, a.Access(v))
			}
		}
	}
	return a.accesses
}

// Access describes one access.
func (a *Analysis) Access(v *ir.Value) *Access {
	x := &Access{Value: v, Offset: a.Signed(v.Args[0]), Size: v.Accessed().Size(), When: a.When(v), analysis: a}
	x.modular, x.Bytes = a.Form(v.Args[0]), x.Offset.Bounds()
	x.stride, x.guarded = x.Offset.Stride(), x.Bytes.Meet(x.When.Bounds(x.Offset))
	x.guarded.Hi = min(x.guarded.Hi+x.Size-1, affine.Inf)
	x.Bytes.Hi = min(x.Bytes.Hi+x.Size-1, affine.Inf)
	return x
}

// When returns the condition under which v happens.
func (a *Analysis) When(v *ir.Value) *affine.Cond {
	when := a.Cond(v.Guard)
	if loop := a.loopOf[v]; loop != nil {
		inside := a.remember(question{loop, modular}, func() fact {
			return fact{cond: a.Space.And(a.When(loop), a.reached(loop))}
		})
		when = a.Space.And(when, inside.cond)
	}
	return when
}

// Step returns by how much a form most often grows from a work-item to its neighbour in dimension 0.
func (a *Analysis) Step(f affine.Form) (step int64, known bool) {
	known = f.Valid()
	for _, t := range f.Terms {
		var each int64
		ok := true
		switch atom := t.Atom; atom.Kind {
		case affine.Variable:
			if id, isID := atom.Tag.(ID); isID && id.Dim == 0 && id.Op != ir.OpGroupID {
				each = 1
			}
		case affine.Symbol:
		case affine.Quotient:
			each, ok = a.Step(atom.Of)
			each /= atom.Divisor
		case affine.Choice:
			each, ok = a.Step(atom.Of)
			if ok && each == 0 {
				each, ok = a.Step(atom.Else)
			}
		default:
			ok = false
		}
		step, known = step+t.Times*each, known && ok
	}
	return step, known
}

// Never reports whether c is certainly false.
func (a *Analysis) Never(c *affine.Cond) bool { return a.Space.Possible(c) == omega.No }

func overlap(s *affine.Space, x affine.Form, xSize int64, y affine.Form, ySize int64) *affine.Cond {
	return s.Inside(x.Sub(y), affine.Interval{Lo: 1 - xSize, Hi: ySize - 1})
}

// disjoint is the quick test: the accesses lie apart, or in different columns, as a[8*i] and a[8*j+1] do.
func disjoint(x, y *Access) bool {
	if x.guarded.Hi < y.guarded.Lo || y.guarded.Hi < x.guarded.Lo {
		return true
	}
	pitch := omega.GCD(x.stride, y.stride)
	if pitch < x.Size+y.Size || !x.Offset.Valid() || !y.Offset.Valid() {
		return false
	}
	gap := y.Offset.Const - x.Offset.Const
	gap -= omega.Floor(gap, pitch) * pitch
	return gap >= x.Size && pitch-gap >= y.Size
}

// Distance returns how many bytes y starts after x in any one work-item and iteration, if that is constant.
func Distance(x, y *Access) (int64, bool) {
	return y.modular.Const - x.modular.Const, x.modular.Parallel(y.modular)
}

// Coincide reports whether two accesses of one kernel start at the same byte wherever both happen.
func Coincide(x, y *Access) bool {
	s := x.analysis.Space
	return x.analysis.Never(s.And(s.Not(s.Equal(x.Offset, y.Offset)), x.When, y.When))
}

// Apart reports whether two accesses of one kernel to one memory share no byte in any one work-item,
// and in any one iteration of the loops that hold both.
func Apart(x, y *Access) bool {
	if d, ok := Distance(x, y); ok && (d >= x.Size || -d >= y.Size) || disjoint(x, y) {
		return true
	}
	s := x.analysis.Space
	return !spent(x, y) && x.analysis.Never(s.And(overlap(s, x.Offset, x.Size, y.Offset, y.Size), x.When, y.When))
}

// Outside reports whether some work-item certainly touches a byte that is not among the first size.
func (x *Access) Outside(size int64) bool {
	s := x.analysis.Space
	inside := s.Inside(x.Offset, affine.Interval{Hi: size - x.Size})
	s.Account.Assure()
	return x.Offset.Known() && s.Possible(s.And(s.Not(inside), x.When)) == omega.Yes
}

// Avoids reports whether the access certainly touches no byte from start up to end.
func (x *Access) Avoids(start, end int64) bool {
	s := x.analysis.Space
	return start >= end || x.analysis.Never(s.And(overlap(s, x.Offset, x.Size, affine.Number(start), end-start), x.When))
}

// A Scope says how far apart the work-items can be in which two accesses touch the same byte.
type Scope uint8

// The scopes. Each of the first three is proved, and includes those before it.
const (
	None    Scope = iota
	Item          // only in one work-item
	Group         // only in one work-group
	Across        // certainly in two work-groups, or in two work-items where there are no groups
	Unknown       // none of these can be proved
)

// Shape returns what is equal for two accesses that touch the same offsets from the same work-items.
func (x *Access) Shape() unique.Handle[string] {
	if a := x.analysis; x.shape == (unique.Handle[string]{}) {
		w := new(affine.Walker).Forms(x.Offset, affine.Number(x.Size), affine.Number(int64(x.Space()))).Cond(x.When).Forms(a.Global[:]...)
		x.shape = unique.Make(w.Forms(affine.Number(a.extent.GroupSize())).Forms(a.Group[:]...).Shape())
	}
	return x.shape
}

// A Prover compares accesses, of one kernel or of two that are to share a launch, and remembers its
// answers. The zero value is ready.
type Prover struct {
	known map[[2]unique.Handle[string]]Scope
}

// Meet returns the scope in which two accesses to one memory can touch the same byte.
func (p *Prover) Meet(x, y *Access) Scope {
	if disjoint(x, y) {
		return None
	}
	key := [2]unique.Handle[string]{x.Shape(), y.Shape()}
	scope, ok := p.known[key]
	if !ok {
		if p.known == nil {
			p.known = map[[2]unique.Handle[string]]Scope{}
		}
		scope = p.prove(x, y)
		p.known[key], p.known[[2]unique.Handle[string]{key[1], key[0]}] = scope, scope
	}
	return scope
}

// pairSteps is what setting up a pair costs, in the solver's steps.
const pairSteps = 2000

// payer returns the account of the two accesses that has more left.
func payer(x, y *Access) *budget.Account {
	a, b := x.analysis.Space.Account, y.analysis.Space.Account
	if b.Left() > a.Left() {
		return b
	}
	return a
}

// spent reports whether nothing is left for a question about two accesses, and if so notes that.
func spent(x, y *Access) bool {
	account := payer(x, y)
	if account.Left() > 0 {
		return false
	}
	account.Deny()
	return true
}

// Exceeds reports whether two accesses to one memory certainly touch the same byte from work-items that
// are farther apart than the scope, which is None, Item or Group.
func Exceeds(x, y *Access, scope Scope) bool {
	if disjoint(x, y) || spent(x, y) {
		return false
	}
	p := newPair(x, y)
	switch scope {
	case Item:
		return p.differ(x.analysis.Global, y.analysis.Global) == omega.Yes
	case Group:
		return p.differ(x.analysis.Group, y.analysis.Group) == omega.Yes
	}
	return p.possible(affine.True) == omega.Yes
}

// Collide reports whether two accesses of one kernel certainly touch the same byte from two work-items that are in the same
// iteration of each of some loops.
func Collide(x, y *Access, loops []*ir.Value) bool {
	if disjoint(x, y) || spent(x, y) {
		return false
	}
	p, a := newPair(x, y), x.analysis
	both := p.space.Not(p.same(a.Global, a.Global))
	for _, loop := range loops {
		trip := a.counter(loop).form
		both = p.space.And(both, p.space.Equal(p.left.Form(trip), p.right.Form(trip)))
	}
	return p.possible(both) == omega.Yes
}

// A pair is two accesses in one space, each with ids, counters and unknowns of its own.
type pair struct {
	space       *affine.Space
	left, right *affine.Mapper
	touch, both *affine.Cond
}

func newPair(x, y *Access) pair {
	s := affine.NewSpace()
	s.Account = payer(x, y)
	s.Account.Spend(pairSteps)
	p := pair{space: s, left: s.Import(), right: s.Import()}
	p.touch = overlap(s, p.left.Form(x.Offset), x.Size, p.right.Form(y.Offset), y.Size)
	p.both = s.And(p.left.Cond(x.When), p.right.Cond(y.When))
	if x.Space() == ir.Local { // each work-group has its own
		p.both = s.And(p.same(x.analysis.Group, y.analysis.Group), p.both)
	}
	return p
}

func (p pair) possible(c *affine.Cond) omega.Answer {
	return p.space.Possible(p.space.And(c, p.touch, p.both))
}

func (p pair) differ(x, y [3]affine.Form) omega.Answer { return p.possible(p.space.Not(p.same(x, y))) }

func (p pair) same(x, y [3]affine.Form) *affine.Cond {
	same := affine.True
	for d := range x {
		same = p.space.And(same, p.space.Equal(p.left.Form(x[d]), p.right.Form(y[d])))
	}
	return same
}

func (p pair) scope(x, y *Analysis) Scope {
	answer := p.differ(x.Global, y.Global)
	if answer == omega.No {
		if p.possible(affine.True) == omega.No {
			return None
		}
		return Item
	}
	if x.extent.GroupSize() > 0 && y.extent.GroupSize() > 0 {
		unsure := answer == omega.Maybe
		// Told that the groups are one, the solver no longer has a long row's length to eliminate.
		answer = p.differ(x.Group, y.Group)
		if answer == omega.No && unsure &&
			p.possible(p.space.And(p.same(x.Group, y.Group), p.space.Not(p.same(x.Global, y.Global)))) == omega.No {
			return Item
		}
	}
	return [...]Scope{omega.No: Group, omega.Maybe: Unknown, omega.Yes: Across}[answer]
}
