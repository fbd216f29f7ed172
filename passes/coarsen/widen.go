package coarsen

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Scalar accesses to neighbouring bytes under one guard become one vector access, if that is aligned.
// A load happens where the first of them did, and a store where the last did.

// A batch is accesses that differ only by constant offsets, and that nothing between them is in the way of.
type batch []*access.Access

func (b batch) takes(x *access.Access) bool {
	_, fixed := access.Distance(b[0], x)
	return fixed && x.Op == b[0].Op && x.Guard == b[0].Guard && x.Size == b[0].Size &&
		!slices.ContainsFunc(b, func(y *access.Access) bool { return x.Writes() && !access.Apart(x, y) })
}

// A vector is the accesses that become one, lowest offset first, and the one in whose place it goes.
type vector struct {
	lanes []*access.Access
	place *access.Access
}

type widener struct {
	analysis *access.Analysis
	vectors  map[*ir.Value]*vector
}

func widen(k *ir.Kernel, a *access.Analysis) *ir.Kernel {
	w := &widener{a, map[*ir.Value]*vector{}}
	w.scan(k.Body)
	if len(w.vectors) == 0 {
		return k
	}
	loaded := map[*vector][]*ir.Value{}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		vec := w.vectors[old]
		if vec == nil {
			return r.Copy(old)
		}
		if old == vec.place.Value {
			loaded[vec] = vec.emit(r)
		}
		if old.Op == ir.OpStore {
			return nil
		}
		lane := slices.IndexFunc(vec.lanes, func(x *access.Access) bool { return x.Value == old })
		return r.Part(old.Type, loaded[vec][lane], 0)
	})
}

// emit adds the vector access, and returns the lanes of a load.
func (vec *vector) emit(r *ssa.Rewriter) []*ir.Value {
	v := r.Draft(vec.place.Value)
	back, _ := access.Distance(vec.place, vec.lanes[0])
	t := vec.place.Accessed().Vector(len(vec.lanes))
	v.Args[0] = r.With(ir.OpAdd, v.Args[0], back)
	if v.Op == ir.OpLoad {
		v.Type = t
		return r.Lanes(r.Emit(v))
	}
	lanes := make([]*ir.Value, len(vec.lanes))
	for i, x := range vec.lanes {
		lanes[i] = r.Part(t.Elem(), r.New(x.Args[1]), 0)
	}
	v.Args[1] = r.Op(ir.OpPack, t, lanes...)
	r.Emit(v)
	return nil
}

const batchLimit = 64 // open at a time, and accesses in each

func (w *widener) scan(body []*ir.Value) {
	var open []batch
	closeIf := func(f func(batch) bool) {
		open = slices.DeleteFunc(open, func(b batch) bool {
			if f(b) {
				w.cut(b)
				return true
			}
			return false
		})
	}
	for _, v := range body {
		w.scan(v.Body)
		plain := (v.Op == ir.OpLoad || v.Op == ir.OpStore) && !v.Volatile && v.Accessed().Lanes() == 1
		if !plain {
			closeIf(func(batch) bool { return !v.Op.Pure() && v.Op.Guarded() })
			continue
		}
		if v.Mem.Space != ir.Global && v.Mem.Space != ir.Local {
			continue
		}
		x := w.analysis.Access(v)
		closeIf(func(b batch) bool {
			return len(open) > batchLimit || len(b) == batchLimit || b[0].Mem == x.Mem && (x.Writes() || b[0].Writes()) && !b.takes(x)
		})
		if i := slices.IndexFunc(open, func(b batch) bool { return b[0].Mem == x.Mem && b.takes(x) }); i >= 0 {
			open[i] = append(open[i], x)
		} else {
			open = append(open, batch{x})
		}
	}
	closeIf(func(batch) bool { return true })
}

// cut makes vectors of a batch, each as wide as its alignment allows.
func (w *widener) cut(b batch) {
	offset := func(x *access.Access) int64 { return w.analysis.Form(x.Args[0]).Const }
	sorted := slices.Clone(b)
	slices.SortStableFunc(sorted, func(x, y *access.Access) int { return cmp.Compare(offset(x), offset(y)) })
	size, stride := b[0].Size, w.analysis.Form(b[0].Args[0]).Stride()
	for len(sorted) > 0 {
		aligned := offset(sorted[0]) | stride | b[0].Mem.Align | cost.WidestAccess
		count := 1
		for count < len(sorted) && int64(count)*size < aligned&-aligned && offset(sorted[count]) == offset(sorted[0])+int64(count)*size {
			count++
		}
		for count&(count-1) != 0 {
			count--
		}
		vec := &vector{lanes: sorted[:count]}
		for _, x := range b {
			if slices.Contains(vec.lanes, x) && count > 1 {
				w.vectors[x.Value] = vec
				if vec.place == nil || x.Writes() {
					vec.place = x
				}
			}
		}
		sorted = sorted[count:]
	}
}
