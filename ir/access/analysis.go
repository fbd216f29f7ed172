// Package access works out which bytes each work-item of a launch reads and writes, and whether two
// accesses can meet: not at all, in one work-item, in one work-group, or across groups.
//
// Each integer becomes an affine form over the work-item's ids and the counters of the loops around it.
// A form equals its value modulo the value's width; where the value is compared, widened or divided, the
// form is brought into range, which changes nothing if its bounds show that it cannot wrap. What is not
// affine becomes an unknown within bounds, so every answer of "never" is a proof.
package access

import (
	"math/bits"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// An Analysis answers questions about one kernel launched over one range.
// It is not safe for concurrent use.
type Analysis struct {
	Space *affine.Space
	// The ids of the work-item, without the range's offset. Local and Group are set if the range has a local size.
	Global, Local, Group [3]affine.Form

	kernel   *ir.Kernel
	extent   ir.Range
	loopOf   map[*ir.Value]*ir.Value
	facts    map[question]fact
	trail    []question // the order in which facts were found, to take back those of a failed guess
	guesses  int        // that are open
	counters map[*ir.Value]*counter
	accesses []*Access
}

// An ID is the tag of the atom for a work-item function.
type ID struct {
	Op  ir.Op
	Dim int
}

// A view is a way to read a value.
type view uint8

const (
	modular view = iota
	signed
	unsigned
)

type question struct {
	value *ir.Value
	view  view
}

type fact struct {
	form affine.Form
	cond *affine.Cond
}

// Larger forms come from hashes and the like, and only slow the solver down.
const (
	maxTerms = 12
	maxDepth = 6
	// A longer condition comes from a chain of else-ifs. Its first parts are kept, since a range check comes first.
	maxParts, keptParts = 128, 16
)

// Analyze returns the analysis of k over r. The work is done as questions are asked.
func Analyze(k *ir.Kernel, r ir.Range) *Analysis {
	a := &Analysis{
		Space: affine.NewSpace(), kernel: k, extent: r,
		loopOf: map[*ir.Value]*ir.Value{}, facts: make(map[question]fact, len(k.Body)*3/4), counters: map[*ir.Value]*counter{},
	}
	id := func(op ir.Op, d int, size int64) affine.Form {
		return a.Space.New(affine.Variable, affine.Interval{Hi: max(size, 1) - 1}, ID{op, d})
	}
	for d, size := range r.Global {
		if r.Local[d] == 0 {
			a.Global[d] = id(ir.OpGlobalID, d, size)
			continue
		}
		a.Local[d], a.Group[d] = id(ir.OpLocalID, d, r.Local[d]), id(ir.OpGroupID, d, size/r.Local[d])
		a.Global[d] = a.Local[d].AddTimes(r.Local[d], a.Group[d])
	}
	for loop := range ir.Walk(k.Body) {
		for _, v := range loop.Body {
			a.loopOf[v] = loop
		}
	}
	return a
}

func (a *Analysis) remember(q question, find func() fact) fact {
	f, ok := a.facts[q]
	if !ok {
		f = find()
		a.facts[q] = f
		if a.guesses > 0 {
			a.trail = append(a.trail, q)
		}
	}
	return f
}

// Form returns a form that equals the integer v, modulo v's width.
func (a *Analysis) Form(v *ir.Value) affine.Form {
	if isSmallConst(v) {
		return affine.Number(v.Int)
	}
	return a.remember(question{v, modular}, func() fact {
		f, ok := a.derive(v)
		if !ok || !f.Valid() {
			return fact{form: a.unknown(v, rangeOf(v.Type, signed))}
		}
		return fact{form: a.reduced(v, f)}
	}).form
}

// reduced returns the form of v without the terms that wrap away, or an unknown if it is too large.
func (a *Analysis) reduced(v *ir.Value, f affine.Form) affine.Form {
	in, short := rangeOf(v.Type, signed), f
	wraps := func(t affine.Term) bool { return ssa.Wrap(v.Type, t.Times) == 0 }
	if slices.ContainsFunc(f.Terms, wraps) {
		short = f.Only(func(t affine.Term) bool { return !wraps(t) }).Plus(f.Const)
		// The remainder of a number that may have wrapped is small only with those terms.
		if (v.Op == ir.OpRemU || v.Op == ir.OpRemS) && f.Bounds().Within(in) {
			short = f
		}
	}
	if len(short.Terms) <= maxTerms && short.Depth() <= maxDepth {
		return short
	}
	if bounds := f.Bounds(); bounds.Finite() && bounds.Within(in) {
		in = bounds
	}
	return a.unknown(v, in)
}

// isSmallConst reports whether v is its own form, which is not worth remembering.
func isSmallConst(v *ir.Value) bool { return v.Op == ir.OpConst && affine.Number(v.Int).Valid() }

func (a *Analysis) unknown(v *ir.Value, in affine.Interval) affine.Form {
	return a.Space.New(affine.Unknown, in, v)
}

// rangeOf returns the numbers that a type holds. Those of I64 reach past what forms count as finite.
func rangeOf(t ir.Type, as view) affine.Interval {
	switch half := int64(1) << (t.Bits() - 1); {
	case t == ir.I64:
		return affine.Everything
	case as == signed:
		return affine.Interval{Lo: -half, Hi: half - 1}
	default:
		return affine.Interval{Hi: 2*half - 1}
	}
}

// Signed returns a form that equals v taken as signed.
func (a *Analysis) Signed(v *ir.Value) affine.Form { return a.exact(v, signed) }

// exact returns a form that equals v in a view. An I64 is always taken as signed.
func (a *Analysis) exact(v *ir.Value, as view) affine.Form {
	if v.Type == ir.I64 {
		as = signed
	}
	if isSmallConst(v) && (as == signed || v.Int >= 0) && v.Type.IsInt() {
		return affine.Number(v.Int)
	}
	return a.remember(question{v, as}, func() fact {
		f, in := a.Form(v), rangeOf(v.Type, as)
		switch bounds := f.Bounds(); {
		case v.Type == ir.I64 && (bounds.Finite() || len(f.Terms) == 1 && f.Equal(f.Terms[0].Atom.Form())):
		case v.Type != ir.I64 && bounds.Within(in):
		case v.Type != ir.I64 && bounds.Within(affine.Interval{Lo: -1 << 48, Hi: 1 << 48}):
			f = a.Space.Mod(f.Plus(-in.Lo), in.Hi-in.Lo+1).Plus(in.Lo)
		default:
			f = a.unknown(v, in)
		}
		return fact{form: f}
	}).form
}

// natural returns a form that equals v taken as unsigned, if there is one.
func (a *Analysis) natural(v *ir.Value) (affine.Form, bool) {
	f := a.exact(v, unsigned)
	return f, v.Type != ir.I64 || f.Bounds().Lo >= 0
}

func (a *Analysis) derive(v *ir.Value) (affine.Form, bool) {
	s := a.Space
	switch op := v.Op; {
	case op == ir.OpConst:
		return affine.Number(v.Int), true
	case op.IsID():
		return a.id(v)
	case op == ir.OpAddr:
		// Not null, and aligned; private and local addresses may be small, so nothing is said of them.
		units := affine.Interval{Lo: 1, Hi: 1 << 58 / v.Mem.Align}
		return a.unknown(v, units).Times(v.Mem.Align), v.Mem.Space == ir.Global && v.Mem.Size > 0
	case op == ir.OpTrunc:
		return a.Form(v.Args[0]), true
	case op == ir.OpSExt:
		return a.Signed(v.Args[0]), true
	case op == ir.OpZExt && v.Args[0].Type == ir.Bool:
		return s.Choose(a.Cond(v.Args[0]), affine.Number(1), affine.Number(0)), true
	case op == ir.OpZExt:
		return a.natural(v.Args[0])
	case op == ir.OpSelect:
		return s.Choose(a.Cond(v.Args[0]), a.Signed(v.Args[1]), a.Signed(v.Args[2])), true
	case op == ir.OpPhi:
		return a.induction(v)
	case op == ir.OpCall:
		return a.call(v)
	case op.IsArithmetic():
		return a.arithmetic(v, v.Args[0], v.Args[1])
	}
	return affine.Form{}, false
}

func (a *Analysis) id(v *ir.Value) (affine.Form, bool) {
	d, r := v.Int, a.extent
	grouped := r.Local[d] != 0
	switch v.Op {
	case ir.OpGlobalID:
		return a.Global[d].Plus(r.Offset[d]), true
	case ir.OpLocalID:
		return a.Local[d], grouped
	case ir.OpGroupID:
		return a.Group[d], grouped
	case ir.OpGlobalSize:
		return affine.Number(r.Global[d]), true
	case ir.OpLocalSize:
		return affine.Number(r.Local[d]), grouped
	case ir.OpNumGroups:
		return affine.Number(r.Global[d] / max(r.Local[d], 1)), grouped
	case ir.OpGlobalOffset:
		return affine.Number(r.Offset[d]), true
	}
	return affine.Number(int64(r.Dims)), true
}

// call knows the built-ins that turn up in indices.
func (a *Analysis) call(v *ir.Value) (affine.Form, bool) {
	if size, ok := ssa.SymbolOf(v); ok {
		return a.Space.Symbol(size.Number, affine.Interval{Lo: size.Least, Hi: size.Most}), true
	}
	switch v.Name {
	case "mul24(int,int)", "mad24(int,int,int)", "mul24(uint,uint)", "mad24(uint,uint,uint)":
		// These equal plain arithmetic only while both factors fit in 24 bits.
		x, y, small := a.Signed(v.Args[0]), a.Signed(v.Args[1]), affine.Interval{Lo: -1 << 23, Hi: 1<<23 - 1}
		if v.Name[len("mul24(")] == 'u' {
			small = affine.Interval{Hi: 1<<24 - 1}
		}
		f, ok := a.product(v, v.Args[0], v.Args[1])
		if len(v.Args) == 3 {
			f = f.Add(a.Form(v.Args[2]))
		}
		return f, ok && x.Bounds().Within(small) && y.Bounds().Within(small)
	}
	return affine.Form{}, false
}

func (a *Analysis) arithmetic(v, x, y *ir.Value) (affine.Form, bool) {
	s := a.Space
	switch v.Op {
	case ir.OpAdd:
		return a.Form(x).Add(a.Form(y)), true
	case ir.OpSub:
		return a.Form(x).Sub(a.Form(y)), true
	case ir.OpMul:
		return a.product(v, x, y)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return a.bitwise(v, x, y)
	case ir.OpMinS:
		return s.Min(a.Signed(x), a.Signed(y)), true
	case ir.OpMaxS:
		return s.Max(a.Signed(x), a.Signed(y)), true
	case ir.OpMinU, ir.OpMaxU:
		f, fOK := a.natural(x)
		g, gOK := a.natural(y)
		if v.Op == ir.OpMinU {
			return s.Min(f, g), fOK && gOK
		}
		return s.Max(f, g), fOK && gOK
	case ir.OpShl, ir.OpShrS, ir.OpShrU:
		count := a.Form(y)
		power := int64(1) << (count.Const & int64(v.Type.Bits()-1))
		switch {
		case !count.IsConst() || power <= 0:
			return affine.Form{}, false
		case v.Op == ir.OpShl:
			return a.Form(x).Times(power), true
		case v.Op == ir.OpShrS:
			return s.Div(a.Signed(x), power), true
		}
		return a.divideUnsigned(x, power)
	}
	return a.division(v, x, y)
}

func (a *Analysis) product(v, x, y *ir.Value) (affine.Form, bool) {
	if f := a.Form(y); f.IsConst() {
		return a.Form(x).Times(ssa.Wrap(v.Type, f.Const)), true
	}
	if f := a.Form(x); f.IsConst() {
		return a.Form(y).Times(ssa.Wrap(v.Type, f.Const)), true
	}
	in, ok := a.Signed(x).Bounds().Times(a.Signed(y).Bounds())
	if !ok {
		return affine.Form{}, false
	}
	return a.unknown(v, in), in.Within(rangeOf(v.Type, signed))
}

func (a *Analysis) divideUnsigned(x *ir.Value, d int64) (affine.Form, bool) {
	f, ok := a.natural(x)
	return a.Space.Div(f, d), ok
}

func (a *Analysis) division(v, x, y *ir.Value) (affine.Form, bool) {
	s, divisor := a.Space, a.exact(y, signed)
	if v.Op == ir.OpDivU || v.Op == ir.OpRemU {
		divisor = a.exact(y, unsigned)
	}
	// A guarded division has no value to speak of where its guard is false.
	if !divisor.IsConst() || divisor.Const <= 0 || v.Guard != nil {
		return affine.Form{}, false
	}
	d := divisor.Const
	q, ok := a.divideUnsigned(x, d)
	if v.Op == ir.OpDivS || v.Op == ir.OpRemS {
		n := a.Signed(x)
		q, ok = s.Choose(s.AtLeastZero(n), s.Div(n, d), s.Div(n.Plus(d-1), d)), true
	}
	switch {
	case v.Op == ir.OpDivS || v.Op == ir.OpDivU:
		return q, ok
	case v.Op == ir.OpRemS:
		return a.Signed(x).AddTimes(-d, q), true
	case !ok:
		return a.unknown(v, affine.Interval{Hi: d - 1}), true
	}
	return a.exact(x, unsigned).AddTimes(-d, q), true
}

// bitwise works from x & y, which gives the others: x | y is x + y - (x & y), and x ^ y takes it off twice.
func (a *Analysis) bitwise(v, x, y *ir.Value) (affine.Form, bool) {
	f, g := a.Signed(x), a.Signed(y)
	if f.IsConst() {
		f, g = g, f
	}
	var common affine.Form
	switch i, j := f.Bounds(), g.Bounds(); {
	case g.IsConst() && bits.OnesCount64(uint64(g.Const^g.Const<<1)) <= 6:
		common = a.mask(f, g.Const)
	case below(f, g) || below(g, f):
	case v.Op == ir.OpAnd && (i.Lo >= 0 || j.Lo >= 0):
		if i.Lo < 0 || j.Lo >= 0 && j.Hi < i.Hi {
			i = j
		}
		return a.unknown(v, affine.Interval{Hi: i.Hi}), true
	default:
		top := int64(1)<<bits.Len64(uint64(max(i.Hi, j.Hi))) - 1
		return a.unknown(v, affine.Interval{Hi: min(top, affine.Inf)}), i.Lo >= 0 && j.Lo >= 0
	}
	switch v.Op {
	case ir.OpAnd:
		return common, true
	case ir.OpOr:
		return f.Add(g).Sub(common), true
	}
	return f.Add(g).AddTimes(-2, common), true
}

// below reports whether every bit that low may have set is lower than every bit that high may.
func below(low, high affine.Form) bool {
	step := high.Stride() | high.Const
	return low.Bounds().Within(affine.Interval{Hi: step&-step - 1})
}

// mask returns f & m. The bits of f from k up are (f / 2^k) * 2^k, so each run of ones is a difference of two such.
func (a *Analysis) mask(f affine.Form, m int64) (out affine.Form) {
	for edges := uint64(m ^ m<<1); edges != 0; edges &= edges - 1 {
		power := int64(1) << bits.TrailingZeros64(edges)
		high := a.Space.Div(f, power).Times(power)
		if m&power != 0 {
			out = out.Add(high)
		} else {
			out = out.Sub(high)
		}
	}
	return out
}

// Cond returns the condition that the Bool v is true; nil is always true.
func (a *Analysis) Cond(v *ir.Value) *affine.Cond {
	if v == nil {
		return affine.True
	}
	return a.remember(question{v, modular}, func() fact { return fact{cond: a.condition(v)} }).cond
}

func (a *Analysis) condition(v *ir.Value) *affine.Cond {
	s := a.Space
	switch v.Op {
	case ir.OpConst:
		return s.AtLeastZero(affine.Number(v.Int - 1))
	case ir.OpNot:
		return s.Not(a.Cond(v.Args[0]))
	case ir.OpAnd:
		return a.shortened(v, s.And(a.Cond(v.Args[0]), a.Cond(v.Args[1])))
	case ir.OpOr:
		return a.shortened(v, s.Or(a.Cond(v.Args[0]), a.Cond(v.Args[1])))
	case ir.OpEq:
		return s.Equal(a.Signed(v.Args[0]), a.Signed(v.Args[1]))
	case ir.OpLtS:
		return s.Less(a.Signed(v.Args[0]), a.Signed(v.Args[1]))
	case ir.OpLtU:
		// Taken as unsigned, the negative numbers come after the others.
		x, y := a.Signed(v.Args[0]), a.Signed(v.Args[1])
		xSmall, yLarge, less := s.AtLeastZero(x), s.Not(s.AtLeastZero(y)), s.Less(x, y)
		return s.Or(s.And(xSmall, less), s.And(xSmall, yLarge), s.And(yLarge, less))
	}
	return s.Flag(v)
}

// shortened returns c, the condition of v, with one unknown in place of most of its parts if it has too many.
func (a *Analysis) shortened(v *ir.Value, c *affine.Cond) *affine.Cond {
	if len(c.Parts) <= maxParts {
		return c
	}
	s := a.Space
	if c.Relation == affine.All {
		return s.And(s.And(c.Parts[:keptParts]...), s.Flag(v))
	}
	return s.Or(s.Or(c.Parts[:keptParts]...), s.Flag(v))
}
