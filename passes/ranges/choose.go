package ranges

import (
	"maps"
	"slices"
	"sort"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// The class is a guess, on which only speed rests. For a softmax of 70 rows of 1000, in buffers of 2²⁴ elements:
//
//	cols   513 to 2048       it is the length of a row, with a loop along it
//	rows   1 to 2²²          as many as 32 bits can index; then, once the conditions are known,
//	       1 to 2¹⁵          as many as can fit
//
// A size that has not changed, while another has, is taken to stay as it is.

// Choose returns a span for each size. A modest one goes little further than the size has been.
func Choose(g *ir.Graph, p *sizes.Problem, target ir.Target, modest bool) []sizes.Span {
	roles, spans := findRoles(g, p), make([]sizes.Span, len(p.Values))
	for i, now := range p.Values {
		least, most := now, now
		if i < len(p.Least) && i < len(p.Most) {
			least, most = min(p.Least[i], now), max(p.Most[i], now)
		}
		s := sizes.Span{Least: now, Most: now, Step: 1}
		switch {
		case least == most && !slices.Equal(p.Least, p.Most), now < 1, now > sizes.Limit>>16:
		case roles[i].pitch:
			s.Least, s.Most = cost.LongestRow(now, roles[i].looped, target)
			s.Firm = !target.GPU
			if target.GPU && (least|most|now)%cost.RoundRow == 0 {
				s.Step = cost.AlignedRow
			}
		default:
			s.Least, s.Most = max(min(least, 1), 0), 4*powerOfTwo(most)
			s.Firm = roles[i].looped && !modest // or a loop of few trips would be unrolled, with a guard on each
			if !modest {
				s.Most = max(s.Most, cost.WidestClass)
			}
			for s.Most/2 >= now && overflows(p, i, s.Most) {
				s.Most /= 2
			}
		}
		spans[i] = s
	}
	return spans
}

// overflows reports whether a value of one size gives too many elements.
func overflows(p *sizes.Problem, size int, most int64) bool {
	counts := slices.Collect(maps.Values(p.Scalars))
	for _, extents := range p.Extents {
		counts = append(counts, lo.Compact(extents[:])...)
	}
	return slices.ContainsFunc(counts, func(e *sizes.Expr) bool {
		values := slices.Clone(p.Values)
		now, _ := e.Eval(values)
		values[size] = most
		then, ok := e.Eval(values)
		return !ok || then > max(sizes.MostElements, now) && !multiplies(e)
	})
}

// multiplies reports whether an expression has a product of sizes, which gets a bound of its own.
func multiplies(e *sizes.Expr) bool {
	return e.X != nil && (e.Op == sizes.Mul && sourceOf(e.X) != 0 && sourceOf(e.Y) != 0 || multiplies(e.X) || multiplies(e.Y))
}

// Narrow returns spans without the values at which the conditions that are known by now seem never to hold.
func (p *Plan) Narrow(spans []sizes.Span) ([]sizes.Span, error) {
	if err := p.holdsNow(); err != nil {
		return nil, err
	}
	now, least := p.Class.Problem.Values, make([]int64, len(spans))
	for i, s := range spans {
		least[i] = s.Least
	}
	// A search cannot follow a condition on a remainder.
	isBound := func(c sizes.Condition, _ int) bool { return c.Expr.Op != sizes.Rem }
	narrowed := slices.Clone(spans)
	for i, s := range spans {
		bounds := lo.Filter(lo.Ternary(s.Firm, p.premises, p.Class.Conditions), isBound)
		holds := func(value int64) bool {
			return slices.ContainsFunc([][]int64{now, least}, func(others []int64) bool {
				values := slices.Clone(others)
				values[i] = value
				return sizes.AllHold(bounds, values)
			})
		}
		above := sort.Search(int(s.Most-now[i]), func(by int) bool { return !holds(now[i] + int64(by) + 1) })
		below := sort.Search(int(now[i]-s.Least), func(by int) bool { return !holds(now[i] - int64(by) - 1) })
		// A round end leaves no lanes or groups over.
		narrowed[i].Least, narrowed[i].Most = now[i]-int64(below), min(powerOfTwo(now[i]+int64(above)), s.Most)
	}
	return narrowed, nil
}
