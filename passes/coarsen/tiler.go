package coarsen

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A tile's code is its cells' bodies, row after row. Each index is written afresh from its affine form, so two
// cells that load the same element get the same value, and the builder then shares all that follows from it.

// A shape is the cells of a tile, and the cell at which the first tile of each row starts.
type shape struct{ lanes, rows, layers, first int64 }

// A tiler cuts one kernel into tiles of any shape.
type tiler struct {
	kernel          *ir.Kernel
	analysis        *access.Analysis
	gpu             bool
	varying, needed map[*ir.Value]bool
	forms           map[*ir.Value]affine.Form // of the integers that depend on ids alone
	shared          map[*ir.Value]bool        // the loads that any cell may take from another
}

func newTiler(k *ir.Kernel, r ir.Range, ctx *pass.Context) *tiler {
	t := &tiler{
		kernel: k, analysis: ctx.Analyze(k, r), gpu: ctx.Target.GPU, varying: alongRows(k),
		needed: map[*ir.Value]bool{}, forms: map[*ir.Value]affine.Form{}, shared: map[*ir.Value]bool{},
	}
	scratch, written := ssa.New(), traits.Written(k)
	var need func(v *ir.Value)
	need = func(v *ir.Value) {
		if v == nil || t.needed[v] {
			return
		}
		t.needed[v] = true
		if v.Type.IsInt() && v.Op.Pure() && v.Op != ir.OpConst && materializable(scratch, t.analysis.Form(v)) {
			t.forms[v] = t.analysis.Form(v)
			return
		}
		for _, a := range append(slices.Clip(v.Args), v.Guard) {
			need(a)
		}
	}
	for v := range ir.Walk(k.Body) {
		if !v.Op.Pure() {
			need(v)
		}
	}
	for _, v := range k.Body {
		t.shared[v] = v.Op == ir.OpLoad && !written[v.Mem] && !v.Volatile
	}
	return t
}

// materializable reports whether a form can be written afresh for any cell. A cell's id is a multiple of its tile's,
// so the form's bounds need room to grow.
func materializable(scratch *ssa.Builder, f affine.Form) bool {
	const room = 1 << 12
	var small func(f affine.Form) bool
	small = func(f affine.Form) bool {
		return f.Bounds().Within(affine.Interval{Lo: -affine.Inf / room, Hi: affine.Inf / room}) &&
			!slices.ContainsFunc(f.Terms, func(term affine.Term) bool { return !small(term.Atom.Of) })
	}
	return simplify.Materialize(scratch, f) != nil && small(f)
}

type loadKey struct {
	mem           *ir.Memory
	typ           ir.Type
	offset, guard *ir.Value
}

// A cell copies the kernel for one place in a tile.
type cell struct {
	*ssa.Rewriter
	*tiler
	there  *affine.Mapper
	loaded map[loadKey]*ir.Value
}

// tile returns the kernel with a work-item for each tile.
func (t *tiler) tile(of shape) *ir.Kernel {
	b, loaded := ssa.New(), map[loadKey]*ir.Value{}
	at := func(lane, row int64) *cell {
		with := map[*affine.Atom]affine.Form{}
		for d, place := range [][2]int64{{of.lanes, of.first + lane}, {of.rows, row / of.layers}, {of.layers, row % of.layers}} {
			if id := t.analysis.Global[d]; !id.IsConst() {
				with[id.Terms[0].Atom] = id.Times(place[0]).Plus(place[1])
			}
		}
		c := &cell{ssa.NewRewriter(b), t, t.analysis.Space.Substitute(with), loaded}
		c.Visit = c.visit
		return c
	}
	for row := range of.rows * of.layers {
		copies := make([]*ssa.Rewriter, of.lanes)
		for lane := range copies {
			copies[lane] = at(int64(lane), row).Rewriter
		}
		interleave(copies, t.kernel.Body, t.varying)
	}
	return ssa.WithBody(t.kernel, b.Finish())
}

func (c *cell) visit(v *ir.Value) *ir.Value {
	form, affineOfIDs := c.forms[v]
	switch {
	case !c.needed[v]:
		return nil
	case affineOfIDs:
		return c.Resize(v.Type, simplify.Materialize(c.Builder, c.there.Form(form)), true)
	case !c.shared[v]:
		return c.Copy(v)
	}
	key := loadKey{v.Mem, v.Type, c.New(v.Args[0]), c.GuardOf(v)}
	form, affineOfIDs = c.forms[v.Args[0]]
	if !affineOfIDs || !c.gpu || v.Mem.Space != ir.Global || v.Type.Lanes() > 1 {
		return c.load(key)
	}
	// The aligned block around an element is in the buffer if that ends on such a block, and nothing writes it.
	form = c.there.Form(form)
	width := form.Stride() | v.Mem.Align | v.Mem.Size | cost.WidestAccess
	width &= -width
	if form.IsConst() || width <= v.Type.Size() || form.Const%v.Type.Size() != 0 {
		return c.load(key)
	}
	within := form.Const - omega.Floor(form.Const, width)*width
	key.typ, key.offset = v.Type.Vector(int(width/v.Type.Size())), c.With(ir.OpSub, key.offset, within)
	return c.Part(v.Type, c.load(key), within)
}

func (c *cell) load(key loadKey) *ir.Value {
	if c.loaded[key] == nil {
		c.loaded[key] = c.Load(key.typ, key.mem, key.offset, key.guard)
	}
	return c.loaded[key]
}
