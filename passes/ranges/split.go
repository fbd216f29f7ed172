package ranges

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// An offset is split by following its sums down to the products with a size:
//
//	4 * sext((row - 1) * cols + c)      →      down: 4 * (row - 1)      across: 4 * c
//
// It equals down * cols + across modulo each width on the way, and so exactly if it is in range wherever it is widened.

// A sum is multiples of some integers, each taken as signed.
type sum []multiple

type multiple struct {
	times int64
	of    *ir.Value
}

func (s sum) times(n int64) sum {
	out := slices.Clone(s)
	for i := range out {
		out[i].times *= n
	}
	return out
}

func (s sum) form(a *access.Analysis) (f affine.Form) {
	for _, m := range s {
		f = f.AddTimes(m.times, a.Signed(m.of))
	}
	return f
}

func (s sum) emit(r *ssa.Rewriter) *ir.Value {
	total := r.Index(0)
	for _, m := range s {
		total = r.Binary(ir.OpAdd, total, r.With(ir.OpMul, r.Resize(ir.I64, r.New(m.of), true), m.times))
	}
	return total
}

// A splitter takes the offset of one access apart.
type splitter struct {
	*access.Analysis
	class *sizes.Class
	when  *affine.Cond
	// length is the size that it multiplies by, with no constant factor. The first product sets it, if the caller has not.
	length affine.Form
	// conditions are those on which the answer rests.
	conditions []sizes.Condition
}

// deepestSum bounds the work on an offset that is a hash.
const deepestSum = 14

// split returns sums with which v is down * length + across, modulo its width.
func (s *splitter) split(v *ir.Value, depth int) (down, across sum) {
	whole := sum{{1, v}}
	if depth == deepestSum || s.Form(v).Known() {
		return nil, whole
	}
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		down, across = s.split(v.Args[0], depth+1)
		moreDown, moreAcross := s.split(v.Args[1], depth+1)
		if v.Op == ir.OpSub {
			moreDown, moreAcross = moreDown.times(-1), moreAcross.times(-1)
		}
		down, across = slices.Concat(down, moreDown), slices.Concat(across, moreAcross)
	case ir.OpMul, ir.OpShl:
		factor, constant := constantFactor(v)
		if !constant && v.Op == ir.OpMul {
			down = s.product(v.Args[0], v.Args[1])
		} else if constant {
			down, across = s.split(v.Args[0], depth+1)
			down, across = down.times(factor), across.times(factor)
		}
	case ir.OpTrunc:
		down, across = s.split(v.Args[0], depth+1)
	case ir.OpSExt, ir.OpZExt:
		down, across = s.split(v.Args[0], depth+1)
		if down != nil && !s.fits(down, across, v) {
			down = nil
		}
	}
	if down == nil {
		return nil, whole
	}
	return down, across
}

func constantFactor(v *ir.Value) (int64, bool) {
	by := v.Args[1]
	if v.Op == ir.OpShl {
		return 1 << (by.Int & int64(v.Type.Bits()-1)), by.Op == ir.OpConst
	}
	return by.Int, by.Op == ir.OpConst
}

// product returns what the length is multiplied by in x * y, or nil.
func (s *splitter) product(x, y *ir.Value) sum {
	for _, pair := range [][2]*ir.Value{{x, y}, {y, x}} {
		rows, size := pair[0], s.Signed(pair[1])
		if size.IsConst() || !size.Symbolic() {
			continue
		}
		factor, length := s.Space.Content(size)
		if s.length.IsConst() && !s.Signed(rows).Symbolic() {
			s.length = length
		}
		if length.Equal(s.length) {
			return sum{{factor, rows}}
		}
	}
	return nil
}

// fits reports whether down * length + across is a number that an extension keeps as it is. The largest of each size seldom
// come together, so that may take a condition.
func (s *splitter) fits(down, across sum, extension *ir.Value) bool {
	rows, rest, space := down.form(s.Analysis), across.form(s.Analysis), s.Space
	product, ok := rows.Bounds().Times(s.length.Bounds())
	if !ok || !product.Finite() || !rest.Bounds().Finite() || s.length.Bounds().Lo < 0 {
		return false
	}
	half := int64(1) << (extension.Args[0].Type.Bits() - 1)
	kept := affine.Interval{Lo: -half, Hi: half - 1}
	if extension.Op == ir.OpZExt {
		kept = affine.Interval{Hi: 2*half - 1}
	}
	negative := space.Or(space.Less(rows, affine.Form{}), space.Less(rest, affine.Form{}))
	if product.Lo+rest.Bounds().Lo < kept.Lo && !s.Never(space.And(negative, s.when)) {
		return false
	}
	if product.Hi+rest.Bounds().Hi <= kept.Hi {
		return true
	}
	lastRow, last := space.Ceiling(rows, s.when), space.Ceiling(rest, s.when)
	if !rows.Known() || !lastRow.Finite() || !last.Finite() {
		return false
	}
	c := s.class
	there := c.Space.Import()
	end := cellsUpTo(c, there.Ceiling(lastRow), there.Form(s.length), there.Ceiling(last))
	condition := sizes.Condition{Expr: end, Least: -sizes.Limit, Most: kept.Hi + 1}
	s.conditions = append(s.conditions, condition)
	return condition.Holds(c.Problem.Values)
}

// cellsUpTo returns how many cells there are up to the last of a last row.
func cellsUpTo(c *sizes.Class, row affine.Ceiling, length affine.Form, last affine.Ceiling) *sizes.Expr {
	return sizes.Apply(sizes.Add, sizes.Apply(sizes.Mul, c.Count(row).Plus(-1), c.Expr(length)), c.Count(last))
}
