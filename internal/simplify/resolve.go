package simplify

import (
	"github.com/fusec/fusec/internal/provenance"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A pointer is an integer that descends from the address of some memory. Resolving gives that memory
// to each access, and computes beside each pointer its offset, and which memory it is in if that
// varies. An access through a pointer that may be in several becomes one guarded access for each.

// A split is a pointer in two parts: its offset, and the number of its memory.
type split struct{ offset, which *ir.Value }

type resolver struct {
	*ssa.Rewriter
	origins *provenance.Table
	numbers map[*ir.Memory]int64
	splits  map[*ir.Value]split
}

// resolve gives their memory to the accesses that have none, where it can, and reports whether it gave any.
func resolve(k *ir.Kernel) (*ir.Kernel, bool) {
	if !k.Any(func(v *ir.Value) bool { return v.Op.IsAccess() && v.Mem == nil }) {
		return k, false
	}
	r := &resolver{ssa.NewRewriter(ssa.New()), provenance.Find(k), map[*ir.Memory]int64{}, map[*ir.Value]split{}}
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
	return v.Op.IsAccess() && v.Mem == nil && r.origins.Of(v.Args[0]).IsPointer()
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
	case r.origins.Relates(v):
		op := v.Op
		if op == ir.OpLtU {
			op = ir.OpLtS // an offset may be negative where an address is not
		}
		return r.Op(op, v.Type, r.splits[v.Args[0]].offset, r.splits[v.Args[1]].offset)
	}
	c := r.Copy(v)
	if r.origins.Of(v).IsPointer() {
		r.splits[v] = r.derive(v, c)
	}
	return c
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
	i := r.origins.Base(v)
	s := r.split(v.Args[i])
	if v.Op != ir.OpAnd {
		return split{r.Binary(v.Op, s.offset, r.New(v.Args[1-i])), s.which}
	}
	// Rounding an address down depends on where the memory starts.
	start := r.Binary(ir.OpSub, r.New(v.Args[i]), s.offset)
	if m := r.origins.Of(v).Memories; len(m) == 1 {
		start = r.Emit(ir.Value{Op: ir.OpAddr, Type: ir.I64, Mem: m[0]})
	}
	return split{r.Binary(ir.OpSub, address, start), s.which}
}

func (r *resolver) access(old *ir.Value) (result *ir.Value) {
	s, memories := r.splits[old.Args[0]], r.origins.Of(old.Args[0]).Memories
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
