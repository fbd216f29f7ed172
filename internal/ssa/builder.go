// Package ssa builds and rewrites kernel bodies. Its builder folds constants, shares equal values and
// lifts what does not change out of loops, so a pass gets all three by copying a body through it.
package ssa

import (
	"encoding/binary"

	"github.com/fusec/fusec/internal/bdd"
	"github.com/fusec/fusec/ir"
)

// A Builder makes one body. Where it takes a condition, nil stands for true.
type Builder struct {
	// Pos is given to each new value that has none.
	Pos   ir.Pos
	Logic *Logic

	scopes  []*scope
	scopeOf map[*ir.Value]*scope // values of the outermost scope are left out
	known   table
	holders map[bdd.Ref]*ir.Value
}

type scope struct {
	body   []*ir.Value
	loop   *ir.Value
	depth  int
	closed bool
}

// New returns a builder of an empty body.
func New() *Builder {
	return &Builder{
		Logic: NewLogic(), scopes: []*scope{{}},
		scopeOf: map[*ir.Value]*scope{}, holders: map[bdd.Ref]*ir.Value{},
	}
}

// Finish returns the body, less the values that nothing needs.
func (b *Builder) Finish() []*ir.Value { return Sweep(b.scopes[0].body) }

// Const returns the constant of type t with the low bits of n.
func (b *Builder) Const(t ir.Type, n int64) *ir.Value {
	return b.intern(ir.Value{Op: ir.OpConst, Type: t, Int: Wrap(t, n)})
}

// Bytes returns the constant of type t that data starts with, lowest byte first.
func (b *Builder) Bytes(t ir.Type, data []byte) *ir.Value {
	if t.Lanes() > 1 {
		lanes := make([]*ir.Value, t.Lanes())
		for i := range lanes {
			lanes[i] = b.Bytes(t.Elem(), data[int64(i)*t.Elem().Size():])
		}
		return b.Op(ir.OpPack, t, lanes...)
	}
	var word [8]byte
	copy(word[:], data)
	return b.Const(t, int64(binary.LittleEndian.Uint64(word[:])))
}

// Index returns the I64 constant n.
func (b *Builder) Index(n int64) *ir.Value { return b.Const(ir.I64, n) }

// Bool returns the constant true or false.
func (b *Builder) Bool(truth bool) *ir.Value {
	if truth {
		return b.Const(ir.Bool, 1)
	}
	return b.Const(ir.Bool, 0)
}

// Zero returns the zero of any type, or nil for Void.
func (b *Builder) Zero(t ir.Type) *ir.Value {
	if t == ir.Void {
		return nil
	}
	return b.Bytes(t, make([]byte, t.Size()))
}

// Op returns the result, of type t, of an operation that has only operands.
func (b *Builder) Op(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	return b.Emit(ir.Value{Op: op, Type: t, Args: args})
}

// Binary returns the result of an operation that has the type of its operands.
func (b *Builder) Binary(op ir.Op, x, y *ir.Value) *ir.Value { return b.Op(op, x.Type, x, y) }

// With is Binary with a constant for the second operand.
func (b *Builder) With(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return b.Binary(op, x, b.Const(x.Type, n))
}

// Below returns the condition that x, taken as unsigned, is less than n.
func (b *Builder) Below(x *ir.Value, n int64) *ir.Value {
	return b.Op(ir.OpLtU, ir.Bool, x, b.Const(x.Type, n))
}

// Is returns the condition that x equals n.
func (b *Builder) Is(x *ir.Value, n int64) *ir.Value {
	return b.Op(ir.OpEq, ir.Bool, x, b.Const(x.Type, n))
}

// ID returns a work-item function of a dimension.
func (b *Builder) ID(op ir.Op, dim int) *ir.Value {
	return b.Emit(ir.Value{Op: op, Type: ir.I64, Int: int64(dim)})
}

// Part returns the bytes of x from offset on, as a t.
func (b *Builder) Part(t ir.Type, x *ir.Value, offset int64) *ir.Value {
	return b.Emit(ir.Value{Op: ir.OpPart, Type: t, Args: []*ir.Value{x}, Int: offset})
}

// Lanes returns each lane of x; a scalar is its own only lane.
func (b *Builder) Lanes(x *ir.Value) []*ir.Value {
	lanes, t := make([]*ir.Value, x.Type.Lanes()), x.Type.Elem()
	for i := range lanes {
		lanes[i] = b.Part(t, x, int64(i)*t.Size())
	}
	return lanes
}

// Resize converts the integer x to the integer type t.
func (b *Builder) Resize(t ir.Type, x *ir.Value, signed bool) *ir.Value {
	switch {
	case t == x.Type:
		return x
	case t < x.Type:
		return b.Op(ir.OpTrunc, t, x)
	case signed:
		return b.Op(ir.OpSExt, t, x)
	}
	return b.Op(ir.OpZExt, t, x)
}

// Load reads a t at a byte offset of m.
func (b *Builder) Load(t ir.Type, m *ir.Memory, offset, guard *ir.Value) *ir.Value {
	return b.Emit(ir.Value{Op: ir.OpLoad, Type: t, Mem: m, Args: []*ir.Value{offset}, Guard: guard})
}

// Store writes x at a byte offset of m.
func (b *Builder) Store(m *ir.Memory, offset, x, guard *ir.Value) {
	b.Emit(ir.Value{Op: ir.OpStore, Mem: m, Args: []*ir.Value{offset, x}, Guard: guard})
}

// Emit adds v, which is no loop or phi, and returns it or a simpler equal. It keeps v.Args.
// What can never happen is left out; the result is then a zero, or nil.
func (b *Builder) Emit(v ir.Value) *ir.Value {
	if v.Pos == (ir.Pos{}) {
		v.Pos = b.Pos
	}
	switch b.Logic.Of(v.Guard) {
	case bdd.False:
		return b.Zero(v.Type)
	case bdd.True:
		v.Guard = nil
	}
	if !v.Op.Pure() {
		return b.place(v, b.current())
	}
	if simpler := b.fold(&v); simpler != nil {
		return simpler
	}
	return b.intern(v)
}

func (b *Builder) current() *scope { return b.scopes[len(b.scopes)-1] }

func (b *Builder) place(v ir.Value, s *scope) *ir.Value {
	s.body = append(s.body, &v)
	if s.depth > 0 {
		b.scopeOf[&v] = s
	}
	return &v
}

// Visible reports whether v can be used here: it is not nil, and not inside a loop that has ended.
func (b *Builder) Visible(v *ir.Value) bool {
	s := b.scopeOf[v]
	return v != nil && (s == nil || !s.closed)
}

// intern returns the one copy of a pure value, placed in the outermost scope that has its operands.
func (b *Builder) intern(v ir.Value) *ir.Value {
	known := b.known.find(&v)
	if b.Visible(*known) {
		return *known
	}
	home := b.scopes[0]
	for _, a := range v.Args {
		if s := b.scopeOf[a]; s != nil && s.depth > home.depth {
			home = s
		}
	}
	if v.Op.Guarded() && !SafeDivisor(v.Args[1]) {
		home = b.current() // outside, the loop's own guard would no longer protect it
	}
	*known = b.place(v, home)
	return *known
}

// Loop adds a loop. The function builds its body, and returns the condition for another iteration.
func (b *Builder) Loop(guard *ir.Value, hint int64, body func() *ir.Value) *ir.Value {
	if b.Logic.Of(guard) == bdd.True {
		guard = nil
	}
	pos, s := b.Pos, &scope{depth: len(b.scopes)}
	b.scopes = append(b.scopes, s)
	again := b.Condition(body())
	b.scopes, s.closed = b.scopes[:s.depth], true
	s.loop = b.place(ir.Value{Op: ir.OpLoop, Args: []*ir.Value{again}, Guard: guard, Int: hint, Body: s.body, Pos: pos}, b.current())
	return s.loop
}

// Phi adds a value that the current loop carries. The caller sets Args[1] before the loop ends.
func (b *Builder) Phi(first *ir.Value) *ir.Value {
	return b.place(ir.Value{Op: ir.OpPhi, Type: first.Type, Args: []*ir.Value{first, first}, Pos: b.Pos}, b.current())
}

// Result returns what v was in the last iteration of the loop, which has just ended.
func (b *Builder) Result(loop, v *ir.Value) *ir.Value {
	if s := b.scopeOf[v]; s == nil || s.loop != loop {
		return v
	}
	result := ir.Value{Op: ir.OpResult, Type: v.Type, Args: []*ir.Value{loop, v}, Pos: b.Pos}
	known := b.known.find(&result)
	if *known == nil {
		*known = b.place(result, b.current())
	}
	return *known
}

// Count adds a loop that calls body with an I64 that goes from first, by step, for as long as it is
// below end. The guard that body gets is false in the final test.
func (b *Builder) Count(guard, first, step, end *ir.Value, body func(i, guard *ir.Value)) {
	b.Loop(guard, 0, func() *ir.Value {
		i := b.Phi(first)
		more := b.Op(ir.OpLtU, ir.Bool, i, end)
		body(i, more)
		i.Args[1] = b.Binary(ir.OpAdd, i, step)
		return more
	})
}
