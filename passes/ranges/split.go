package ranges

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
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
	when *affine.Cond
	// length is the size that it multiplies by, with no constant factor. The first product sets it, if the caller has not.
	length affine.Form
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

// fits reports whether down * length + across is a number that an extension keeps as it is.
func (s *splitter) fits(down, across sum, extension *ir.Value) bool {
	rows, rest, half := down.form(s.Analysis), across.form(s.Analysis), int64(1)<<(extension.Args[0].Type.Bits()-1)
	product, ok := rows.Bounds().Times(s.length.Bounds())
	if !ok || !product.Finite() || !rest.Bounds().Finite() {
		return false
	}
	low, high := product.Lo+rest.Bounds().Lo, product.Hi+rest.Bounds().Hi
	if extension.Op == ir.OpSExt {
		return low >= -half && high < half
	}
	zero, space := affine.Form{}, s.Space
	negative := space.Or(space.Less(rows, zero), space.Less(rest, zero), space.Less(s.length, zero))
	return high < 2*half && (low >= 0 || s.Never(space.And(negative, s.when)))
}
