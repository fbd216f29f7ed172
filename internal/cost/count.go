package cost

import (
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// unknownTrips is taken for a loop that has no known bound.
const unknownTrips = 32

// Visit calls f on each value of a body, with the number of times that one work-item computes it.
func Visit(body []*ir.Value, a *access.Analysis, f func(v *ir.Value, times float64)) {
	visitTrips(body, a, 0, f)
}

// visitTrips leaves out the last trip of a loop, which in most only tests the condition, unless told of one more.
func visitTrips(body []*ir.Value, a *access.Analysis, more int64, f func(v *ir.Value, times float64)) {
	var visit func([]*ir.Value, float64)
	visit = func(body []*ir.Value, times float64) {
		for _, v := range body {
			f(v, times)
			if v.Op != ir.OpLoop {
				continue
			}
			trips := float64(unknownTrips)
			if last, _ := a.Last(v); TripsKnown(v, a) {
				trips = float64(max(last+more, 1))
			}
			visit(v.Body, times*trips)
		}
	}
	visit(body, 1)
}

// Of returns the work of a kernel, as it stands, over a range.
func Of(k *ir.Kernel, r ir.Range, a *access.Analysis, target ir.Target) Work {
	w := Work{Items: float64(r.Items())}
	accesses := map[*ir.Value]*access.Access{}
	for _, x := range a.Accesses() {
		accesses[x.Value] = x
	}
	started := map[*ir.Memory]float64{}
	Visit(k.Body, a, func(v *ir.Value, times float64) {
		if v.Op == ir.OpLoad {
			started[v.Mem] += Overlapping(times) * float64(v.Type.Size())
		}
		w.Ops += times * w.Items * Weight(v, target)
		if target.GPU && Branches(v) {
			w.Ops += times * w.Items * stallOps
		}
		if accesses[v] != nil {
			w.Accesses += times * w.Items * AccessWeight(accesses[v], a, target)
		}
	})
	for _, moved := range Traffic(k, r, a) {
		w.Bytes, w.Pending = w.Bytes+moved.Read+moved.Written, w.Pending+min(moved.Read/w.Items, started[moved.Mem])
	}
	w.Pending = min(max(w.Pending, min(w.Bytes/w.Items/2, 16)), 64)
	return w
}

// Stalled returns a kernel's work, given that on a GPU the loads after one of its [Branches] start only once those before have come.
func Stalled(w Work, k *ir.Kernel, target ir.Target) Work {
	waits, branched := 1.0, false
	for _, v := range k.Body {
		if v.Op == ir.OpLoad && v.Space() == ir.Global && branched {
			waits, branched = waits+1, false
		}
		branched = branched || Branches(v)
	}
	if target.GPU && waits > 1 {
		w.Pending, w.Registers = min(w.Pending, w.Bytes/w.Items/waits), Registers(k.Body)
	}
	return w
}

// Overlapping returns for how many of a loop's trips a work-item can wait at a time: all if it is short enough
// to be unrolled, and else the four that a driver puts in a row.
func Overlapping(trips float64) float64 {
	if trips <= 32 {
		return trips
	}
	return 4
}

// Moved is the bytes of one buffer that a launch reads and writes.
type Moved struct {
	Mem           *ir.Memory
	Read, Written float64
}

// Traffic returns what a kernel moves, if caches see to it that no byte moves twice in one direction. It counts the
// last trip of each loop, in which a folded loop still works; in any other, the bounds of the accesses take it off again.
func Traffic(k *ir.Kernel, r ir.Range, a *access.Analysis) (list []Moved) {
	type flow struct {
		mem    *ir.Memory
		writes bool
	}
	asked, hulls := map[flow]float64{}, map[flow]affine.Interval{}
	visitTrips(k.Body, a, 1, func(v *ir.Value, times float64) {
		if v.Op.IsAccess() && v.Space() == ir.Global {
			asked[flow{v.Mem, v.Op != ir.OpLoad}] += times * float64(r.Items()) * float64(v.Accessed().Size())
		}
	})
	for _, x := range a.Accesses() {
		key := flow{x.Mem, x.Writes()}
		if hull, ok := hulls[key]; ok {
			hulls[key] = hull.Join(x.Bytes)
		} else {
			hulls[key] = x.Bytes
		}
	}
	bytes := func(key flow) float64 {
		hull := hulls[key].Meet(affine.Interval{Hi: key.mem.Size - 1})
		return min(asked[key], float64(max(hull.Hi-hull.Lo+1, 0)))
	}
	for _, p := range k.Params {
		if p.Mem != nil && p.Mem.Space == ir.Global {
			list = append(list, Moved{p.Mem, bytes(flow{p.Mem, false}), bytes(flow{p.Mem, true})})
		}
	}
	return list
}

// AccessWeight returns what an access costs, where one of a word, beside its neighbours', costs 1.
func AccessWeight(x *access.Access, a *access.Analysis, target ir.Target) float64 {
	const word, line = 4, 128
	if x.Space() == ir.Private || x.Space() == ir.Constant {
		return 0.5
	}
	step, ok := a.Step(x.Offset)
	switch step = omega.Abs(step); {
	case x.Op == ir.OpAtomic:
		return line / word
	case !ok:
		step = line / 2
	case step == 0 && (target.GPU || !moves(x.Offset)):
		return 1
	case step == 0: // as x / 2 does, which a CPU takes one lane at a time
		step = 2 * x.Size
	}
	if !target.GPU && step > x.Size { // one lane at a time, and each may miss the cache
		return float64(8 + min(step, line)/word)
	}
	return max(float64(min(max(step, x.Size), line))/word, 1)
}

// moves reports whether a form may ever differ between neighbours in dimension 0.
func moves(f affine.Form) bool {
	return slices.ContainsFunc(f.Terms, func(t affine.Term) bool {
		id, isID := t.Atom.Tag.(access.ID)
		return isID && id.Dim == 0 && id.Op != ir.OpGroupID || moves(t.Atom.Of) || moves(t.Atom.Else)
	})
}

// plain lists the built-ins that take an instruction or two.
var plain = []string{
	"fabs", "fmin", "fmax", "min", "max", "clamp", "abs", "copysign", "floor", "ceil", "trunc", "rint", "fma", "mad", "mad24",
	"mul24", "select", "isnan", "isinf", "isfinite", "step", "mix", "dot", "rotate", "popcount", "clz", "mul_hi", "vload_half",
}

// Weight returns the arithmetic of v, in additions.
func Weight(v *ir.Value, target ir.Target) float64 {
	weight := 1.0
	switch op := v.Op; {
	case op.IsLeaf(), op == ir.OpPart, op == ir.OpPack, op == ir.OpNot, op == ir.OpTrunc, op.IsControl(), op.IsAccess(), ssa.IsSymbol(v):
		return 0
	case op == ir.OpAdd && v.Args[1].Op == ir.OpConst:
		return 0.25 // most are part of an address
	case op == ir.OpBarrier, op == ir.OpCollective:
		return 16
	case op.IsDivision():
		weight = 30
		if v.Args[1].Op == ir.OpConst {
			weight = 4
		}
	case op == ir.OpFDiv:
		weight = 8
	case op.IsFloatConversion():
		weight = 4
	case op == ir.OpCall:
		weight = callWeight(v.Callee(), target) * float64(v.Type.Lanes())
	}
	if v.Type.Elem().Size() == 8 {
		weight *= 2
	}
	return weight
}

// Branches reports whether a GPU's code for an operation has a branch, as that of a quotient or a root of doubles has.
func Branches(v *ir.Value) bool {
	return v.Type.Elem() == ir.F64 && Weight(v, ir.Target{GPU: true}) >= 16
}

func callWeight(name string, target ir.Target) float64 {
	switch {
	case slices.Contains(plain, name), strings.HasPrefix(name, "convert_"):
		return 2
	case strings.HasSuffix(name, "sqrt"), target.GPU && strings.HasPrefix(name, "native_"):
		return 8
	case !target.GPU: // a call of a library, one lane at a time
		return 300
	case strings.HasPrefix(name, "exp"):
		return 12
	case strings.HasPrefix(name, "pow"), strings.HasSuffix(name, "gamma"):
		return 80
	}
	return 30
}

// Code returns about how many instructions a body has, once the driver has inlined its built-ins.
// The time to build it grows faster than that.
func Code(body []*ir.Value) (size int) {
	for v := range ir.Walk(body) {
		if v.Op != ir.OpConst {
			size++
		}
		if name := v.Callee(); v.Op == ir.OpCall && slices.Contains([]string{"sin", "cos", "tan", "sincos"}, name) {
			size += 150 * v.Type.Lanes() // they reduce large arguments exactly
		} else if v.Op == ir.OpCall && !slices.Contains(plain, name) {
			size += int(Weight(v, ir.Target{GPU: true}))
		}
	}
	return size
}

// Registers returns the most 32-bit values that the top level of a body keeps at a time, were it run in
// order. Integers that come from ids alone are left out: they end up as parts of addresses.
func Registers(body []*ir.Value) float64 {
	position, lastUse := make(map[*ir.Value]int, len(body)), make([]int, len(body))
	data := make([]bool, len(body))
	for i, top := range body {
		position[top], data[i] = i, !top.Op.Pure()
		for v := range ir.Walk(body[i : i+1]) {
			for _, a := range v.Args {
				if at, ok := position[a]; ok {
					lastUse[at], data[i] = i, data[i] || data[at]
				}
			}
		}
	}
	change := make([]int64, len(body)+1)
	for i, v := range body {
		if words := (v.Type.Size() + 3) / 4; data[i] && lastUse[i] > i {
			change[i] += words
			change[lastUse[i]] -= words
		}
	}
	var live, most int64
	for _, c := range change {
		live += c
		most = max(most, live)
	}
	return float64(most)
}

// NeedsItems reports whether a kernel would no longer be vectorized, if the work-items of a group became the trips of a loop.
// Code generation spells mad out for such a driver.
func NeedsItems(k *ir.Kernel, target ir.Target) bool {
	if !quirk.ScalarCalls.Of(target) {
		return false
	}
	onData := map[*ir.Value]bool{}
	return k.Any(func(v *ir.Value) bool {
		onData[v] = v.Op == ir.OpLoad && v.Space() == ir.Global || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return onData[a] })
		return onData[v] && v.Op == ir.OpCall && v.Type.Elem().IsFloat() && v.Callee() != "mad"
	})
}
