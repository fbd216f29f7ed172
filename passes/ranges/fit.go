package ranges

import (
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// With constant sizes, an access that is certainly outside its memory is an error. Here it is a condition on the sizes, which
// comes from the last byte that the access can touch:
//
//	if (i < n) y[i + 1] = …                        4*n + 4 <= the bytes of y
//	if (c < cols) y[row*cols + c] = …              (rows - 1) * 4*cols + 4*cols <= the bytes of y
//
// As there, an access that depends on what is in memory is taken to fit.

// A reach is how far the accesses to one memory go: to a last byte, which is within a last row if there are rows.
type reach struct {
	buffer    *ir.Buffer // nil for a kernel's own memory
	size      int64
	row, last affine.Ceiling
}

// requireFit adds the conditions under which the specialized nodes stay in their memory. A buffer that follows the sizes
// must hold what was recorded; what the passes have added may enlarge it.
func (p *Plan) requireFit(g *ir.Graph, recorded bool) error {
	var all []*reach
	reaches := map[*ir.Memory]*reach{}
	for _, n := range distinct(g) {
		a, loaded, follows := access.Analyze(n.Kernel, n.Range), steeredBy(n.Kernel, isData), steeredBy(n.Kernel, ssa.IsSymbol)
		for _, x := range a.Accesses() {
			b := abi.BufferOf(n, x.Mem)
			if b == nil && !recorded {
				continue
			}
			if reaches[x.Mem] == nil {
				reaches[x.Mem] = &reach{buffer: b, size: x.Mem.Size}
				all = append(all, reaches[x.Mem])
			}
			why := p.extend(reaches[x.Mem], x, a, loaded[x.Value], follows[x.Value])
			if why != "" {
				return sizes.Refuse("%s, %s", remark.At(n, x.Value), why)
			}
		}
	}
	for _, r := range all {
		p.require(r, recorded)
	}
	return nil
}

// extend has a reach take in an access, which may depend on what is loaded and may follow the sizes; or says why it cannot.
func (p *Plan) extend(r *reach, x *access.Access, a *access.Analysis, loaded, follows bool) string {
	s, rows := a.Space, p.pitches[r.buffer]
	_, sized := p.sized[r.buffer]
	first, last, when := x.Offset, x.Offset.Plus(x.Size-1), x.When
	if rows != nil {
		row, column, ok := rows.place(x, a)
		if !ok {
			return "and may leave its row"
		}
		first, last = row, column.Plus(x.Size-1)
		when = s.And(when, s.Less(last, rows.bytes(a))) // which is proved, and the projection might miss
	}
	certain := x.Offset.Known() && x.When.Known()
	switch fixed := rows == nil && !sized; {
	case loaded && !certain, fixed && x.Bytes.Within(affine.Interval{Hi: r.size - 1}), fixed && !follows && !x.Outside(r.size):
		return ""
	case !x.Offset.Known():
		return "at an index that is not linear in the sizes, nor within rows of one length"
	case !a.Never(s.And(s.Less(first, affine.Form{}), x.When)):
		return "perhaps before its start"
	}
	class := p.Class.Space
	r.last = class.Higher(r.last, class.Import().Ceiling(s.Ceiling(last, when)))
	if rows != nil {
		r.row = class.Higher(r.row, class.Import().Ceiling(s.Ceiling(first, x.When)))
	}
	if !r.last.Finite() || !r.row.Finite() {
		return "and how far it goes cannot be bounded"
	}
	return ""
}

func (p *Plan) require(r *reach, recorded bool) {
	c, rows := p.Class, p.pitches[r.buffer]
	room, sized := p.sized[r.buffer]
	if !sized {
		room = affine.Number(p.realSize(r))
	}
	atMost := func(bytes *sizes.Expr) {
		if sized {
			c.Require(sizes.Apply(sizes.Sub, bytes, c.Expr(room)), -sizes.Limit, 0)
		} else {
			c.Require(bytes, -sizes.Limit, room.Const)
		}
	}
	switch {
	case len(r.last) == 0:
	case rows != nil:
		atMost(cellsUpTo(c, r.row, rows.length.Times(rows.unit), r.last))
	case sized && !recorded:
		p.needed[r.buffer] = c.Space.Higher(p.needed[r.buffer], r.last)
	default:
		for _, least := range r.last {
			if len(least) == 1 {
				c.RequireAtMost(least[0].Plus(1), room)
			} else if (affine.Ceiling{least}).Highest() >= room.Bounds().Lo {
				atMost(c.Count(affine.Ceiling{least}))
			}
		}
	}
}

func (p *Plan) realSize(r *reach) int64 {
	if i := slices.Index(p.Graph.Buffers, r.buffer); i >= 0 && i < len(p.given) {
		return p.given[i].Size
	}
	return r.size
}

func isData(v *ir.Value) bool { return v.Op.IsAccess() || v.Op == ir.OpCollective || v.Op == ir.OpAddr }

// steeredBy returns the accesses whose offset, or whether they happen, may depend on some values.
func steeredBy(k *ir.Kernel, source func(*ir.Value) bool) map[*ir.Value]bool {
	derived, accesses := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for changed := true; changed; {
		changed = false
		for v := range ir.Walk(k.Body) {
			if !derived[v] && (source(v) || derived[v.Guard] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return derived[a] })) {
				derived[v], changed = true, true
			}
		}
	}
	for v := range ir.Walk(k.Body) {
		if v.Op.IsAccess() && (derived[v.Args[0]] || derived[v.Guard]) {
			accesses[v] = true
		}
		if v.Op == ir.OpLoop && derived[v] {
			for inner := range ir.Walk(v.Body) {
				accesses[inner] = true
			}
		}
	}
	return accesses
}
