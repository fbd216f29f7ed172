// Package simplify cleans up kernels: it finds the memory behind each pointer, turns private variables
// into values, unrolls short loops, and folds what the bounds of the launch decide.
// It does no floating-point arithmetic, and changes the order of none.
package simplify

import (
	"maps"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Variables does the part that needs no launch: it resolves pointers and promotes private memory.
// Each uncovers work for the other, since a variable may hold a pointer to a variable.
func Variables(k *ir.Kernel) *ir.Kernel {
	for changed := false; ; changed = true {
		resolved, didResolve := resolve(k)
		promoted, didPromote := promote(resolved)
		k = promoted
		if didResolve || didPromote {
			continue
		}
		unread := unreadArrays(k)
		if changed || len(unread) > 0 { // the copy also drops the phis that never change
			k = ssa.Without(k, func(v *ir.Value) bool { return unread[v.Mem] })
		}
		return k
	}
}

// unreadArrays returns the kernel's own arrays that it only stores to.
func unreadArrays(k *ir.Kernel) map[*ir.Memory]bool {
	unread := map[*ir.Memory]bool{}
	for v := range ir.Walk(k.Body) {
		if m := v.Mem; m != nil && m.Space != ir.Global && m.Size > 0 {
			old, seen := unread[m]
			unread[m] = (old || !seen) && v.Op == ir.OpStore && !v.Volatile
		}
	}
	maps.DeleteFunc(unread, func(_ *ir.Memory, is bool) bool { return !is })
	return unread
}

const maxRounds = 8

// Kernel returns a simpler kernel that does what k does when launched over r, which has no offset.
// The result may be wrong for any other range.
func Kernel(k *ir.Kernel, r ir.Range) *ir.Kernel { return settle(fold(k, r), r) }

func fold(k *ir.Kernel, r ir.Range) *ir.Kernel {
	for range maxRounds {
		size := ssa.Size(k.Body)
		f := &folder{
			Rewriter: ssa.NewRewriter(ssa.New()), analysis: access.Analyze(k, r),
			numbers: map[number]*ir.Value{}, conditions: map[*affine.Cond]*ir.Value{}, room: growthLimit - size, symbolic: k.Any(ssa.IsSymbol),
		}
		f.Visit = f.visit
		f.Body(k.Body)
		k = Variables(ssa.WithBody(k, f.Finish()))
		if !f.unrolled && ssa.Size(k.Body) >= size {
			break
		}
	}
	return k
}

// A folder numbers integers by their affine forms and conditions by their meaning, so that two
// spellings of one index become one value.
type folder struct {
	*ssa.Rewriter
	analysis   *access.Analysis
	numbers    map[number]*ir.Value
	conditions map[*affine.Cond]*ir.Value
	room       int // operations that unrolling may still add
	unrolled   bool
	// symbolic is set if the kernel has a symbol. Its loops then stay, and with them indices that are not written afresh.
	symbolic bool
}

type number struct {
	typ  ir.Type
	form string
}

func (f *folder) visit(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpLoop:
		return f.loop(v)
	case v.Op.IsAccess():
		return f.access(v)
	case v.Op == ir.OpEq || v.Op == ir.OpLtS || v.Op == ir.OpLtU:
		return f.comparison(v)
	case !v.Type.IsInt() || !v.Op.Pure() || v.Op == ir.OpConst:
		return f.Copy(v)
	case v.Op == ir.OpAdd && v.Args[0].Op == ir.OpPhi && v.Args[0].Args[1] == v:
		return f.Copy(v) // a phi keeps its own step, by which it is known to be a counter
	}
	form := f.analysis.Form(v)
	if form.IsConst() {
		return f.Const(v.Type, form.Const)
	}
	if f.symbolic && v.Op.IsDivision() && form.Depth() == 0 { // as id % 256 is, in groups of 256
		if plain := Materialize(f.Builder, form); plain != nil {
			return f.Resize(v.Type, plain, true)
		}
	}
	key := number{v.Type, form.Key()}
	if !f.Visible(f.numbers[key]) {
		f.numbers[key] = f.Copy(v)
	}
	return f.numbers[key]
}

func (f *folder) comparison(v *ir.Value) *ir.Value {
	c := f.analysis.Cond(v)
	if c == affine.True || c == affine.False {
		return f.Bool(c == affine.True)
	}
	if !f.Visible(f.conditions[c]) {
		f.conditions[c] = materializeCondition(f.Builder, c)
		if f.conditions[c] == nil {
			f.conditions[c] = f.Copy(v)
		}
		f.conditions[f.analysis.Space.Not(c)] = f.Not(f.conditions[c])
	}
	return f.conditions[c]
}

func (f *folder) access(old *ir.Value) *ir.Value {
	v := f.Draft(old)
	for i, a := range v.Args {
		v.Args[i] = f.Given(f.Logic.Of(v.Guard), a)
	}
	if offset := Materialize(f.Builder, f.analysis.Form(old.Args[0])); offset != nil {
		v.Args[0] = offset
	}
	if m, at := v.Mem, v.Args[0]; v.Op == ir.OpLoad && m != nil && at.Op == ir.OpConst && v.Type.Lanes() == 1 {
		if at.Int >= 0 && at.Int <= int64(len(m.Init))-v.Type.Size() {
			return f.Bytes(v.Type, m.Init[at.Int:])
		}
	}
	return f.Emit(v)
}
