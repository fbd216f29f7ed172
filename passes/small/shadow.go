package small

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A shadow is a local array that stands for some bytes of a buffer, within one work-group.
type shadow struct {
	mem, local *ir.Memory
	// bytes holds all that is accessed through the shadow, and written all that is stored.
	bytes, written affine.Interval
	// word is what is moved at a time, in and out.
	word ir.Type
	// preloaded is set if some byte may be loaded, or written back, that was not stored before.
	preloaded bool
}

// newShadow returns the shadow for some accesses to one memory, of which one at least is a store.
func newShadow(accesses []*access.Access) *shadow {
	none := affine.Interval{Lo: affine.Inf, Hi: -affine.Inf}
	s := &shadow{mem: accesses[0].Mem, bytes: none, written: none}
	aligned := s.mem.Align | 8
	for _, x := range accesses {
		hull := x.Hull()
		s.bytes, aligned = s.bytes.Join(hull), aligned|x.Size|hull.Lo|(hull.Hi+1)
		if x.Writes() {
			s.written = s.written.Join(hull)
		}
	}
	s.word = ir.Int(aligned & -aligned)
	s.local = &ir.Memory{Name: s.mem.Name, Space: ir.Local, Size: s.bytes.Hi + 1 - s.shift(), Align: s.mem.Align}
	return s
}

// shift returns how much lower an offset is in the shadow, where it keeps its alignment.
func (s *shadow) shift() int64 { return s.bytes.Lo - s.bytes.Lo%s.mem.Align }

// redirect adds an access as one to the shadow.
func (s *shadow) redirect(r *ssa.Rewriter, v *ir.Value) *ir.Value {
	return r.Move(v, s.local, r.Index(-s.shift()))
}

// A team is a work-group, with the number of this work-item in it.
type team struct {
	*ssa.Builder
	item *ir.Value
	size int64
}

func (t team) barrier(fences int64) { t.Emit(ir.Value{Op: ir.OpBarrier, Int: fences}) }

// preload fills the shadow from a memory that holds what the buffer did before the launch.
func (s *shadow) preload(t team, from *ir.Memory) {
	s.eachWord(t, s.bytes, nil, func(at, guard *ir.Value) {
		t.Store(s.local, t.With(ir.OpSub, at, s.shift()), t.Load(s.word, from, at, guard), guard)
	})
}

// writeBack stores in the buffer what may have been stored in the shadow.
func (s *shadow) writeBack(t team, when *ir.Value) {
	s.eachWord(t, s.written, when, func(at, guard *ir.Value) {
		t.Store(s.mem, at, t.Load(s.word, s.local, t.With(ir.OpSub, at, s.shift()), guard), guard)
	})
}

func (s *shadow) eachWord(t team, bytes affine.Interval, when *ir.Value, move func(at, guard *ir.Value)) {
	words := (bytes.Hi + 1 - bytes.Lo) / s.word.Size()
	t.Count(when, t.item, t.Index(t.size), t.Index(words), func(i, guard *ir.Value) {
		move(t.With(ir.OpAdd, t.With(ir.OpMul, i, s.word.Size()), bytes.Lo), guard)
	})
}

// reaches reports whether an access may touch any byte at all.
func reaches(x *access.Access) bool { return x.Hull().Lo <= x.Hull().Hi }

// pinned returns the buffers of a kernel that no shadow can stand for.
func pinned(k *ir.Kernel) map[*ir.Memory]bool {
	found := map[*ir.Memory]bool{}
	for v := range ir.Walk(k.Body) {
		if v.Mem != nil && v.Mem.Space == ir.Global && (v.Op == ir.OpAddr || v.Op == ir.OpAtomic || v.Volatile) {
			found[v.Mem] = true
		}
	}
	return found
}
