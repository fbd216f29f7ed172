package ranges

import (
	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A launch that walks through all of a buffer does not stay in a row. If its work-items are free, it can be launched by rows:
//
//	over rows*cols:      y[i] = x[i] * w[i % cols]
//	over cols × rows:    y[row*cols + c] = x[row*cols + c] * w[c]

// launchByRows does that for each line of work-items that crosses rows, and reports whether there was one.
func (p *Plan) launchByRows(g *ir.Graph) (changed bool) {
	pass.Rewrite(g, func(n *ir.Node) bool {
		if n.Range.GroupSize() > 0 || n.Range.Dims > 1 || n.Range.Items() < 2 || !n.Kernel.Any(ssa.IsSymbol) {
			return false
		}
		a := access.Analyze(n.Kernel, n.Range)
		length := p.rowLength(n, a)
		if length.IsConst() || length.Bounds().Lo < 1 {
			return false
		}
		last := traits.LastActive(a, n.Kernel, a.Global[0])
		if len(last) != 1 || len(last[0]) != 1 || last.Highest() >= n.Range.Items() {
			return false
		}
		rows, whole := p.Class.Quotient(p.Class.Space.Import().Form(last[0][0]).Plus(1), length)
		if whole && rows.Bounds().Hi > 0 {
			n.Range = ir.Range{Dims: 2, Global: [3]int64{length.Bounds().Hi, rows.Bounds().Hi, 1}}
			n.Kernel, changed = simplify.Kernel(byRows(n.Kernel, a, a.Space.Under(a.Global[0], last), length, rows), n.Range), true
		}
		return false
	})
	return changed
}

// rowLength returns the work-items of a line that fall in one row, or a constant if it knows of no rows.
func (p *Plan) rowLength(n *ir.Node, a *access.Analysis) affine.Form {
	for _, x := range a.Accesses() {
		rows, step := p.pitches[abi.BufferOf(n, x.Mem)], x.Offset.Coefficient(a.Global[0].Terms[0].Atom)
		if rows != nil && x.Offset.Known() && step > 0 && rows.unit%step == 0 {
			return rows.length.Times(rows.unit / step)
		}
	}
	for v := range ir.Walk(n.Kernel.Body) {
		if dividesID(v, a) {
			return p.Class.Space.Import().Form(a.Signed(v.Args[1]))
		}
	}
	return affine.Form{}
}

// dividesID reports whether v divides the id by a size.
func dividesID(v *ir.Value, a *access.Analysis) bool {
	if !v.Op.IsDivision() {
		return false
	}
	divisor := a.Signed(v.Args[1])
	return a.Signed(v.Args[0]).Equal(a.Global[0]) && divisor.Symbolic() && !divisor.IsConst()
}

// byRows returns k for a launch by rows, which has just the work-items that are inside.
func byRows(k *ir.Kernel, a *access.Analysis, inside *affine.Cond, length, rows affine.Form) *ir.Kernel {
	r := ssa.NewRewriter(ssa.New())
	column, row, width := r.ID(ir.OpGlobalID, 0), r.ID(ir.OpGlobalID, 1), simplify.Materialize(r.Builder, length)
	ids := ssa.IDs{Global: [3]*ir.Value{r.Binary(ir.OpAdd, r.Binary(ir.OpMul, row, width), column), r.Index(0), r.Index(0)}}
	r.Guard = r.And(r.Op(ir.OpLtS, ir.Bool, row, simplify.Materialize(r.Builder, rows)), r.Op(ir.OpLtS, ir.Bool, column, width))
	length = a.Space.Import().Form(length)
	r.Visit = func(v *ir.Value) *ir.Value {
		truth, settled := decision(v, a, inside)
		switch {
		case settled:
			return r.Bool(truth)
		case ids.Of(v) != nil:
			return ids.Of(v)
		case !dividesID(v, a) || !a.Signed(v.Args[1]).Equal(length):
			return r.Copy(v)
		case v.Op == ir.OpDivS || v.Op == ir.OpDivU:
			return r.Resize(v.Type, row, true)
		}
		return r.Resize(v.Type, column, true)
	}
	r.Body(k.Body)
	return ssa.WithBody(k, r.Finish())
}
