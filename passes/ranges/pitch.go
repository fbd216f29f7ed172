package ranges

import (
	"math/bits"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// row*cols + c is not linear. But if every access to a buffer stays within its row, two meet just where their rows and
// their columns do, however long the rows are. So the passes are shown rows of a constant length:
//
//	as written      x[row * cols + c]      with 0 <= c < cols proved, and cols up to 1000
//	in the passes   x[row * 1024 + c]      in a larger buffer, which is aligned only as each row is
//	launched        x[row * cols + c]      with 0 <= c < cols proved again, of what the passes have made
//
// No memory ever has that layout, so a command that runs from its source needs to know nothing of it.

// A pitch is the distance between the rows of a buffer: unit * length bytes, and unit * padded in the passes.
type pitch struct {
	length       affine.Form // in the space of the class
	unit, padded int64
}

func (p *pitch) paddedBytes() int64 { return p.unit * p.padded }

// bytes returns the real distance, in the space of an analysis.
func (p *pitch) bytes(a *access.Analysis) affine.Form {
	return a.Space.Import().Form(p.length).Times(p.unit)
}

// holds reports whether an access that starts at a byte of a row stays in that row.
func (p *pitch) holds(column affine.Form, x *access.Access, a *access.Analysis) bool {
	s := a.Space
	return a.Never(s.And(s.Less(column, affine.Form{}), x.When)) && a.Never(s.And(s.Less(p.bytes(a), column.Plus(x.Size)), x.When))
}

// findPitches guesses the pitch of each buffer whose offsets have a product with a size.
func (p *Plan) findPitches(g *ir.Graph) {
	for _, n := range distinct(g) {
		a := access.Analyze(n.Kernel, n.Range)
		for _, x := range a.Accesses() {
			b, s := abi.BufferOf(n, x.Mem), splitter{Analysis: a, class: p.Class, when: x.When}
			down, _ := s.split(x.Args[0], 0)
			if b == nil || down == nil || s.length.Bounds().Lo < 0 {
				continue
			}
			if p.pitches[b] == nil {
				p.pitches[b] = &pitch{length: p.Class.Space.Import().Form(s.length), padded: powerOfTwo(s.length.Bounds().Hi)}
			}
			rows := down.form(a)
			p.pitches[b].unit = omega.GCD(p.pitches[b].unit, omega.GCD(rows.Stride(), rows.Const))
		}
	}
}

// powerOfTwo returns the least that is not below n.
func powerOfTwo(n int64) int64 { return 1 << bits.Len64(uint64(max(n, 1)-1)) }

// A cell is where an access is: down * length + across bytes on, which is some more rows down than it seems.
type cell struct {
	down, across sum
	more         int64
}

// locate returns the cell of an access, if it stays within one row.
func (p *pitch) locate(x *access.Access, a *access.Analysis, class *sizes.Class) (c cell, ok bool) {
	s := splitter{Analysis: a, class: class, when: x.When, length: a.Space.Import().Form(p.length)}
	c.down, c.across = s.split(x.Args[0], 0)
	rows, column, bytes := c.down.form(a), c.across.form(a), p.bytes(a)
	if p.unit == 0 || !bytes.Valid() || !rows.Bounds().Finite() || omega.GCD(rows.Stride(), rows.Const)%p.unit != 0 {
		return c, false
	}
	// The cell below is cols further on, and the last of a row is cols - 1.
	whole := column.Coefficient(bytes.Terms[0].Atom) / bytes.Terms[0].Times
	for _, c.more = range []int64{whole, whole - 1} {
		if p.holds(column.AddTimes(-c.more, bytes), x, a) {
			for _, condition := range s.conditions {
				class.Require(condition.Expr, condition.Least, condition.Most)
			}
			return c, true
		}
	}
	return c, false
}

// pad gives the buffers whose accesses stay in their rows a constant pitch, and forgets the pitches of the others.
func (p *Plan) pad(g *ir.Graph) {
	const mostBytes = 1 << 50
	cells, ends := map[launch]map[*ir.Value]cell{}, map[*ir.Buffer]int64{}
	for _, n := range distinct(g) {
		a, own := access.Analyze(n.Kernel, n.Range), map[*ir.Value]cell{}
		cells[launch{n.Kernel, n.Range}] = own
		for v := range ir.Walk(n.Kernel.Body) {
			if v.Mem == nil || p.pitches[abi.BufferOf(n, v.Mem)] == nil {
				continue
			}
			b, ok := abi.BufferOf(n, v.Mem), v.Op.IsAccess()
			rows := p.pitches[b]
			if ok {
				own[v], ok = rows.locate(a.Access(v), a, p.Class)
			}
			end := own[v].down.form(a).Plus((own[v].more + 1) * rows.unit).Times(rows.padded).Bounds().Hi
			ends[b] = max(ends[b], end)
			if !ok || end > mostBytes {
				delete(p.pitches, b)
			}
		}
	}
	memories := map[*ir.Buffer]*ir.Memory{}
	for b, rows := range p.pitches {
		b.Size, b.Scratch = max(b.Size, ends[b]), nil
		memories[b] = &ir.Memory{Name: b.Name, Space: ir.Global, Size: b.Size, Align: min(rows.unit&-rows.unit, cost.BufferAlign)}
	}
	pass.Rewrite(g, func(n *ir.Node) bool {
		p.padLaunch(n, cells[launch{n.Kernel, n.Range}], memories)
		return false
	})
}

func (p *Plan) padLaunch(n *ir.Node, cells map[*ir.Value]cell, memories map[*ir.Buffer]*ir.Memory) {
	if !slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return memories[a.Buffer] != nil }) {
		return
	}
	k := ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		c, located := cells[old]
		if !located || p.pitches[abi.BufferOf(n, old.Mem)] == nil {
			return r.Copy(old)
		}
		b, v := abi.BufferOf(n, old.Mem), r.Draft(old)
		rows := p.pitches[b]
		down := r.With(ir.OpMul, r.With(ir.OpAdd, c.down.emit(r), c.more*rows.unit), rows.padded)
		across := r.Binary(ir.OpAdd, c.across.emit(r), simplify.Materialize(r.Builder, rows.length.Times(-c.more*rows.unit)))
		v.Mem, v.Args[0] = memories[b], r.Binary(ir.OpAdd, down, across)
		return r.Emit(v)
	})
	k.Params = slices.Clone(k.Params)
	for i, a := range n.Args {
		if m := memories[a.Buffer]; m != nil {
			k.Params[i].Mem = m
		}
	}
	n.Kernel = simplify.Kernel(k, n.Range)
}

// place returns the row and the byte in it of an access to padded rows, if it stays within a real row.
func (p *pitch) place(x *access.Access, a *access.Analysis) (row, column affine.Form, ok bool) {
	s, bytes := a.Space, p.paddedBytes()
	// A quotient always gives the row. But c - 1 borrows from it only where c is 0, which a guard may rule out.
	whole := s.Div(x.Offset.Only(func(t affine.Term) bool { return t.Times%bytes == 0 }), bytes).Plus(omega.Floor(x.Offset.Const, bytes))
	for _, row = range []affine.Form{whole, whole.Plus(1), s.Div(x.Offset, bytes)} {
		column = x.Offset.AddTimes(-bytes, row)
		if p.holds(column, x, a) {
			return row, column, true
		}
	}
	return row, column, false
}

// unpad returns the real offset of an access, given its place and its offset in padded rows.
func (p *pitch) unpad(b *ssa.Builder, row, column affine.Form, offset *ir.Value) *ir.Value {
	down, across := simplify.Materialize(b, row), simplify.Materialize(b, column)
	if down == nil {
		down = b.With(ir.OpDivU, offset, p.paddedBytes())
	}
	length := p.length
	if across == nil { // it has a loop's counter in it, so the padding is taken off again
		across, length = offset, length.Plus(-p.padded)
	}
	start := b.Binary(ir.OpMul, down, simplify.Materialize(b, length))
	return b.Binary(ir.OpAdd, b.With(ir.OpMul, start, p.unit), across)
}
