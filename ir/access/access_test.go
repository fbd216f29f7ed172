package access_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// The analysis is checked against running random kernels for every work-item of a small range.

var memory = &ir.Memory{Name: "m", Space: ir.Global, Size: 1 << 10, Align: 128}

type generator struct {
	*ssa.Builder
	*rand.Rand
	counters []*ir.Value
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) number(t ir.Type, depth int) *ir.Value {
	if depth == 0 || g.IntN(6) == 0 {
		leaves := append([]*ir.Value{g.ID(ir.OpGlobalID, 0), g.ID(ir.OpGlobalID, 0), g.ID(ir.OpGlobalID, 1), g.ID(ir.OpLocalID, 0), g.ID(ir.OpGroupID, 0)}, g.counters...)
		return g.Resize(t, pick(g, leaves...), true)
	}
	x := g.number(t, depth-1)
	switch g.IntN(12) {
	case 0:
		return g.Resize(t, g.number(pick(g, ir.I8, ir.I16, ir.I32, ir.I64), depth-1), g.IntN(2) == 0)
	case 1:
		return g.Select(g.condition(depth-1), x, g.number(t, depth-1))
	case 2, 3, 4:
		return g.Binary(pick(g, ir.OpAdd, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMinS, ir.OpMaxU, ir.OpOr, ir.OpAnd, ir.OpXor), x, g.number(t, depth-1))
	case 5, 6:
		return g.With(pick(g, ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU, ir.OpShl, ir.OpShrS, ir.OpShrU), x, pick[int64](g, 1, 2, 3, 4, 6))
	case 7:
		return g.With(pick(g, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpMinU, ir.OpMaxS), x, pick[int64](g, 1, 3, 6, -4, 5, 12))
	}
	return g.With(pick(g, ir.OpAdd, ir.OpMul), x, pick[int64](g, -1, 1, 2, -3, 12, 24, 100))
}

func (g *generator) condition(depth int) *ir.Value {
	t := pick(g, ir.I8, ir.I32, ir.I32, ir.I64)
	c := g.Op(pick(g, ir.OpLtS, ir.OpLtS, ir.OpLtU, ir.OpEq), ir.Bool, g.number(t, min(depth, 2)), g.Const(t, g.Int64N(12)))
	switch g.IntN(6) {
	case 0:
		return g.Not(c)
	case 1:
		return g.Or(c, g.condition(0))
	case 2:
		return g.And(c, g.condition(0))
	}
	return c
}

// access adds a store, perhaps in a loop.
func (g *generator) access(guard *ir.Value) {
	if g.IntN(3) == 0 {
		guard = g.And(guard, g.condition(1))
	}
	if len(g.counters) < 2 && g.IntN(4) == 0 {
		t := pick(g, ir.I8, ir.I32, ir.I64)
		first, step, end := g.With(ir.OpAnd, g.number(t, 1), 7), pick[int64](g, 1, 2, 5), g.Const(t, g.Int64N(14))
		g.Loop(guard, 0, func() *ir.Value {
			i := g.Phi(first)
			i.Args[1], g.counters = g.With(ir.OpAdd, i, step), append(g.counters, i)
			more := g.Op(pick(g, ir.OpLtS, ir.OpLtU), ir.Bool, i, end)
			g.access(pick(g, more, more, nil))
			g.counters = g.counters[:len(g.counters)-1]
			return more
		})
		return
	}
	index := g.Resize(ir.I64, g.number(pick(g, ir.I32, ir.I32, ir.I64, ir.I8), g.IntN(4)), g.IntN(4) > 0)
	g.Store(memory, g.With(ir.OpMul, index, pick[int64](g, 4, 4, 8)), g.Zero(pick(g, ir.I32, ir.I32, ir.I64, ir.I8)), guard)
}

type item struct{ x, y int64 }

// run returns, for each store in order, the work-items that touch each byte.
func run(k *ir.Kernel, r ir.Range) map[*ir.Value]map[int64][]item {
	touched := map[*ir.Value]map[int64][]item{}
	for i := range r.Items() {
		it, values := item{i % r.Global[0], i / r.Global[0]}, map[*ir.Value]int64{nil: 1}
		var body func(list []*ir.Value, before map[*ir.Value]int64)
		body = func(list []*ir.Value, before map[*ir.Value]int64) {
			for _, v := range list {
				arg := func(i int) int64 { return values[v.Args[min(i, len(v.Args)-1)]] }
				switch {
				case values[v.Guard] == 0:
				case v.Op == ir.OpConst:
					values[v] = v.Int
				case v.Op.IsID():
					id := []int64{it.x, it.y, 0}[v.Int]
					values[v] = map[ir.Op]int64{ir.OpGlobalID: id, ir.OpLocalID: id % r.Local[v.Int], ir.OpGroupID: id / r.Local[v.Int]}[v.Op]
				case v.Op == ir.OpSelect:
					values[v] = arg(int(2 - arg(0)))
				case v.Op == ir.OpPhi && before != nil:
					values[v] = before[v]
				case v.Op == ir.OpPhi:
					values[v] = arg(0)
				case v.Op == ir.OpLoop:
					for body(v.Body, nil); arg(0) == 1; {
						next := map[*ir.Value]int64{}
						for _, phi := range v.Body {
							if phi.Op == ir.OpPhi {
								next[phi] = values[phi.Args[1]]
							}
						}
						body(v.Body, next)
					}
				case v.Op == ir.OpStore:
					if touched[v] == nil {
						touched[v] = map[int64][]item{}
					}
					for b := range v.Accessed().Size() {
						touched[v][arg(0)+b] = append(touched[v][arg(0)+b], it)
					}
				default:
					values[v], _ = ssa.Eval(v, arg(0), arg(1))
				}
			}
		}
		body(k.Body, nil)
	}
	return touched
}

func trueScope(x, y map[int64][]item, r ir.Range) (scope access.Scope) {
	for at, items := range x {
		for _, p := range items {
			for _, q := range y[at] {
				switch {
				case p.x/r.Local[0] != q.x/r.Local[0] || p.y/r.Local[1] != q.y/r.Local[1]:
					return access.Across
				case p != q:
					scope = access.Group
				}
				scope = max(scope, access.Item)
			}
		}
	}
	return scope
}

func randomKernel(seed uint64) (*ir.Kernel, ir.Range) {
	g := &generator{Builder: ssa.New(), Rand: rand.New(rand.NewPCG(seed, 0))}
	g.access(nil)
	g.access(nil)
	r := ir.Range{Dims: 2, Global: [3]int64{12, pick[int64](g, 1, 1, 2), 1}, Local: [3]int64{pick[int64](g, 4, 6, 1), 1, 1}}
	return &ir.Kernel{Params: []ir.Param{{Mem: memory}}, Body: g.Finish()}, r
}

const kernels = 2500

func TestAgainstEnumeration(t *testing.T) {
	var prover access.Prover
	pairs, exact, found := 0, 0, map[string]int{}
	for seed := range uint64(kernels) {
		k, r := randomKernel(seed)
		touched, all := run(k, r), access.Analyze(k, r).Accesses()
		for _, x := range all {
			outside := false
			for at := range touched[x.Value] {
				outside = outside || at < 0 || at >= memory.Size
				if x.Bytes.Finite() && (at < x.Bytes.Lo || at > x.Bytes.Hi) {
					t.Fatalf("seed %d: byte %d is outside %v\n%s", seed, at, x.Bytes, k)
				}
			}
			if x.Outside(memory.Size) {
				found["outside"]++
				if !outside {
					t.Fatalf("seed %d: wrongly said to be out of bounds\n%s", seed, k)
				}
			}
			for _, y := range all {
				got, want := prover.Meet(x, y), trueScope(touched[x.Value], touched[y.Value], r)
				if got < want || got == access.Across && want != got || access.Exceeds(x, y, access.Item) && want <= access.Item {
					t.Fatalf("seed %d: over %v, scope %d, want %d\n%s", seed, r, got, want, k)
				}
				pairs++
				if got == want {
					exact++
				}
				if x != y && len(touched[x.Value]) > 0 && access.Covered(x, []*access.Access{y}) {
					found["covered"]++
					for at := range touched[x.Value] {
						if touched[y.Value][at] == nil {
							t.Fatalf("seed %d: byte %d is not covered\n%s", seed, at, k)
						}
					}
				}
			}
		}
	}
	t.Logf("%d of %d scopes exact; %v", exact, pairs, found)
	if exact*100 < pairs*85 || found["outside"] < 40 || found["covered"] < 40 {
		t.Error("the analysis is sound, but proves too little")
	}
}

// Simplifying rests on the forms of all values, so it tests them where no scope would show a fault.
func TestSimplifiedKernelsTouchTheSameBytes(t *testing.T) {
	union := func(k *ir.Kernel, r ir.Range) map[[3]int64]int {
		all := map[[3]int64]int{}
		for _, bytes := range run(k, r) {
			for at, items := range bytes {
				for _, it := range items {
					all[[3]int64{at, it.x, it.y}]++
				}
			}
		}
		return all
	}
	for seed := range uint64(kernels) {
		k, r := randomKernel(seed)
		simpler := simplify.Kernel(k, r)
		if err := simpler.Verify(); err != nil || !maps.Equal(union(k, r), union(simpler, r)) {
			t.Fatalf("seed %d: over %v: %v\n%s\nbecame\n%s", seed, r, err, k, simpler)
		}
	}
}
