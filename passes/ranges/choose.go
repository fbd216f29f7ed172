package ranges

import (
	"slices"
	"sort"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// The class is a guess, on which only speed rests. For a softmax of 70 rows of 1000, in buffers of 2²⁴ elements:
//
//	cols   257 to 1024       it is the length of a row, with a loop along it
//	rows   1 to 2²⁰          as many as 32 bits can index; then, once the conditions are known,
//	       1 to 2¹⁶          as many as can fit
//
// A size that has not changed, while another has, is taken to stay as it is.

// mostElements bounds the product of the sizes, so that an index and a stride past it fit 32 bits.
const mostElements = 1 << 30

// Choose returns a span for each size. A modest one goes little further than the size has been.
func Choose(g *ir.Graph, p *sizes.Problem, modest bool) []sizes.Span {
	roles, spans := findRoles(g, p), make([]sizes.Span, len(p.Values))
	var wide, rows []int
	for i, now := range p.Values {
		least, most := now, now
		if i < len(p.Least) && i < len(p.Most) {
			least, most = min(p.Least[i], now), max(p.Most[i], now)
		}
		s := sizes.Span{Least: now, Most: now, Step: 1}
		switch {
		case least == most && !slices.Equal(p.Least, p.Most), now < 1, now > sizes.Limit>>16:
		case roles[i].pitch:
			s.Least, s.Most = cost.LongestRow(now, roles[i].looped)
			if (least|most|now)%cost.RoundRow == 0 {
				s.Step = cost.AlignedRow
			}
			rows = append(rows, i)
		default:
			s.Least, s.Most, wide = max(min(least, 1), 0), 4*powerOfTwo(most), append(wide, i)
			if !modest {
				s.Most = max(s.Most, cost.WidestClass)
			}
		}
		spans[i] = s
	}
	// The size with the most room to spare gives way first.
	spare := func(i int) int64 { return spans[i].Most / p.Values[i] }
	for len(wide) > 0 && overflows(p, spans, rows, wide) {
		i := slices.MaxFunc(wide, func(i, j int) int { return int(min(max(spare(i)-spare(j), -1), 1)) })
		if spare(i) < 2 {
			break
		}
		spans[i].Most /= 2
	}
	return spans
}

// overflows reports whether the largest sizes give too many elements.
func overflows(p *sizes.Problem, spans []sizes.Span, rows, wide []int) bool {
	corner := make([]int64, len(spans))
	for i, s := range spans {
		corner[i] = s.Most
	}
	var counts []*sizes.Expr
	for _, e := range p.Scalars {
		counts = append(counts, e)
	}
	for _, extents := range p.Extents {
		items := sizes.Int(1)
		for _, e := range extents {
			if e != nil {
				items = sizes.Apply(sizes.Mul, items, e)
			}
		}
		counts = append(counts, items)
	}
	for _, i := range rows {
		for _, j := range wide {
			counts = append(counts, sizes.Apply(sizes.Mul, sizes.Var(i), sizes.Var(j)))
		}
	}
	return slices.ContainsFunc(counts, func(e *sizes.Expr) bool {
		now, _ := e.Eval(p.Values)
		most, ok := e.Eval(corner)
		return !ok || most > max(mostElements, 2*now)
	})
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
	bounds := slices.DeleteFunc(slices.Clone(p.Class.Conditions), func(c sizes.Condition) bool { return c.Expr.Op == sizes.Rem })
	narrowed := slices.Clone(spans)
	for i, s := range spans {
		holds := func(value int64) bool {
			return slices.ContainsFunc([][]int64{now, least}, func(others []int64) bool {
				values := slices.Clone(others)
				values[i] = value
				return !slices.ContainsFunc(bounds, func(c sizes.Condition) bool { return !c.Holds(values) })
			})
		}
		above := sort.Search(int(s.Most-now[i]), func(by int) bool { return !holds(now[i] + int64(by) + 1) })
		below := sort.Search(int(now[i]-s.Least), func(by int) bool { return !holds(now[i] - int64(by) - 1) })
		// A round end leaves no lanes or groups over.
		narrowed[i].Least, narrowed[i].Most = now[i]-int64(below), min(powerOfTwo(now[i]+int64(above)), s.Most)
	}
	return narrowed, nil
}
