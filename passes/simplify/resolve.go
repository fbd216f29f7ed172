package simplify

import (
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A pointer is an integer that descends from the address of some memory. Resolving finds that memory
// for each access, and computes beside each pointer its offset, and which memory it is in if that
// varies. An access through a pointer that may be in several becomes one guarded access for each.

// An origin says what an I64 may point into.
type origin struct {
	memories []*ir.Memory
	null     bool
	other    bool // it may also be a number, or a pointer that was loaded from memory
}

func (o origin) pointer() bool { return len(o.memories) > 0 && !o.other }

func (o origin) with(p origin) origin {
	for _, m := range p.memories {
		if !slices.Contains(o.memories, m) {
			o.memories = append(slices.Clip(o.memories), m)
		}
	}
	return origin{o.memories, o.null || p.null, o.other || p.other}
}

type origins map[*ir.Value]origin

// base returns the operand of an add, a subtraction or a mask that is the pointer, or -1.
func (t origins) base(v *ir.Value) int {
	left, right := len(t[v.Args[0]].memories) > 0, len(t[v.Args[1]].memories) > 0
	switch y := v.Args[1]; {
	case left == right:
	case v.Op == ir.OpAdd && right:
		return 1
	case v.Op == ir.OpAdd, v.Op == ir.OpAnd && y.Op == ir.OpConst && y.Int < 0:
		return 0
	case v.Op == ir.OpSub && left && plainNumber(y):
		return 0
	}
	return -1
}

// plainNumber reports whether v cannot turn out to be a pointer, which would make a subtraction a distance.
func plainNumber(v *ir.Value) bool {
	if v.Op == ir.OpAdd || v.Op == ir.OpSub {
		return v.Args[1].Op == ir.OpConst && plainNumber(v.Args[0])
	}
	return v.Op.Pure() && v.Op != ir.OpSelect && v.Op != ir.OpPart && v.Op != ir.OpPack
}

func (t origins) of(v *ir.Value) origin {
	switch v.Op {
	case ir.OpAddr:
		return origin{memories: []*ir.Memory{v.Mem}}
	case ir.OpConst:
		return origin{null: v.Int == 0, other: v.Int != 0}
	case ir.OpSelect:
		return t[v.Args[1]].with(t[v.Args[2]])
	case ir.OpPhi:
		return t[v.Args[0]].with(t[v.Args[1]])
	case ir.OpResult:
		return t[v.Args[1]]
	case ir.OpAdd, ir.OpSub, ir.OpAnd:
		if i := t.base(v); i >= 0 {
			return t[v.Args[i]]
		}
	}
	return origin{other: true}
}

func findOrigins(k *ir.Kernel) origins {
	t := origins{}
	for changed := true; changed; {
		changed = false
		for v := range ir.Walk(k.Body) {
			if v.Type != ir.I64 {
				continue
			}
			old := t[v]
			now := old.with(t.of(v))
			changed = changed || len(now.memories) != len(old.memories) || now.null != old.null || now.other != old.other
			t[v] = now
		}
	}
	return t
}

// A split is a pointer in two parts: its offset, and the number of its memory.
type split struct{ offset, which *ir.Value }

type resolver struct {
	*ssa.Rewriter
	origins origins
	numbers map[*ir.Memory]int64
	splits  map[*ir.Value]split
}

// resolve gives their memory to the accesses that have none, where it can, and reports whether it gave any.
func resolve(k *ir.Kernel) (*ir.Kernel, bool) {
	if !k.Any(func(v *ir.Value) bool { return v.Op.IsAccess() && v.Mem == nil }) {
		return k, false
	}
	r := &resolver{ssa.NewRewriter(ssa.New()), findOrigins(k), map[*ir.Memory]int64{}, map[*ir.Value]split{}}
	if !k.Any(r.resolvable) {
		return k, false
	}
	for i, m := range k.Memories() {
		r.numbers[m] = int64(i)
	}
	r.Visit = r.visit
	r.Body(k.Body)
	return ssa.WithBody(k, r.Finish()), true
}

func (r *resolver) resolvable(v *ir.Value) bool {
	return v.Op.IsAccess() && v.Mem == nil && r.origins[v.Args[0]].pointer()
}

func (r *resolver) visit(v *ir.Value) *ir.Value {
	switch {
	case r.resolvable(v):
		return r.access(v)
	case v.Op == ir.OpLoop:
		return r.CopyLoop(v, func() {
			r.Body(v.Body)
			for _, phi := range v.Body {
				if s, ok := r.splits[phi]; ok && phi.Op == ir.OpPhi {
					next := r.split(phi.Args[1])
					s.offset.Args[1], s.which.Args[1] = next.offset, next.which
				}
			}
		})
	case r.compares(v):
		op := v.Op
		if op == ir.OpLtU {
			op = ir.OpLtS // an offset may be negative where an address is not
		}
		return r.Op(op, v.Type, r.splits[v.Args[0]].offset, r.splits[v.Args[1]].offset)
	}
	c := r.Copy(v)
	if r.origins[v].pointer() {
		r.splits[v] = r.derive(v, c)
	}
	return c
}

// compares reports whether v compares or subtracts two pointers into the same memory.
func (r *resolver) compares(v *ir.Value) bool {
	if v.Op != ir.OpEq && v.Op != ir.OpLtU && v.Op != ir.OpLtS && v.Op != ir.OpSub {
		return false
	}
	both := r.origins[v.Args[0]].with(r.origins[v.Args[1]])
	return both.pointer() && len(both.memories) == 1 && !both.null
}

// split returns the parts of a pointer; those of null do not matter.
func (r *resolver) split(v *ir.Value) split {
	if s, ok := r.splits[v]; ok {
		return s
	}
	return split{r.Index(0), r.Zero(ir.I32)}
}

func (r *resolver) derive(v, address *ir.Value) split {
	switch v.Op {
	case ir.OpAddr:
		return split{r.Index(0), r.Const(ir.I32, r.numbers[v.Mem])}
	case ir.OpSelect:
		c, x, y := r.New(v.Args[0]), r.split(v.Args[1]), r.split(v.Args[2])
		return split{r.Select(c, x.offset, y.offset), r.Select(c, x.which, y.which)}
	case ir.OpPhi:
		first := r.split(v.Args[0])
		return split{r.Phi(first.offset), r.Phi(first.which)}
	case ir.OpResult:
		loop, last := r.New(v.Args[0]), r.splits[v.Args[1]]
		if loop == nil {
			return r.split(nil)
		}
		return split{r.Result(loop, last.offset), r.Result(loop, last.which)}
	}
	i := r.origins.base(v)
	s := r.split(v.Args[i])
	if v.Op != ir.OpAnd {
		return split{r.Binary(v.Op, s.offset, r.New(v.Args[1-i])), s.which}
	}
	// Rounding an address down depends on where the memory starts.
	start := r.Binary(ir.OpSub, r.New(v.Args[i]), s.offset)
	if m := r.origins[v].memories; len(m) == 1 {
		start = r.Emit(ir.Value{Op: ir.OpAddr, Type: ir.I64, Mem: m[0]})
	}
	return split{r.Binary(ir.OpSub, address, start), s.which}
}

func (r *resolver) access(old *ir.Value) (result *ir.Value) {
	s, memories := r.splits[old.Args[0]], r.origins[old.Args[0]].memories
	taken := r.Bool(false)
	for i, m := range memories {
		here := r.Not(taken)
		if i < len(memories)-1 {
			here = r.And(here, r.Is(s.which, r.numbers[m]))
		}
		v := r.Draft(old)
		v.Mem, v.Int, v.Guard = m, 0, r.And(v.Guard, here)
		v.Args[0], taken = r.Given(r.Logic.Of(v.Guard), s.offset), r.Or(taken, here)
		if got := r.Emit(v); result == nil || old.Type == ir.Void {
			result = got
		} else {
			result = r.Select(here, got, result)
		}
	}
	return result
}
