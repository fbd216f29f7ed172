package specialize

import (
	"fmt"
	"slices"

	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A null argument is legal for as long as nothing goes through it. To tell, the launch is specialized once more, with
// the pointer's value 0 and its accesses sent to a stand-in. In
//
//	y[i] = x[i] + (bias ? bias[i] : 0);
//
// a null bias folds the guard of its load to false. The load of a null x is left, and some work-item certainly does it.

// checkNulls fails if a launch certainly reads or writes through a null argument.
func (s *specializer) checkNulls(n *ir.Node) error {
	isNull := func(a ir.Arg) bool { return a.Kind == ir.NullArg }
	if !slices.ContainsFunc(n.Args, isNull) || n.Kernel.Opaque != "" || n.Range.GroupSize() == 0 && traits.ObservesGroup(n.Kernel) {
		return nil
	}
	type question string
	key, _, _ := s.likeness(n)
	x := pass.Once(s.Context, question(key), func() *access.Access { return s.nullAccess(n) })
	if x == nil {
		return nil
	}
	return &ir.GraphError{Code: "null-pointer", Commands: n.Commands, Message: fmt.Sprintf("%s, and is given null for it", remark.At(n, x.Value))}
}

// nullAccess returns an access through a null argument that certainly happens, or nil.
func (s *specializer) nullAccess(n *ir.Node) *access.Access {
	standIns, isStandIn := map[*ir.Memory]*ir.Memory{}, map[*ir.Memory]bool{}
	for i, p := range n.Kernel.Params {
		if n.Args[i].Kind == ir.NullArg {
			m := &ir.Memory{Name: p.Name, Space: ir.Global, Align: 1}
			standIns[p.Mem], isStandIn[m] = m, true
		}
	}
	n, extents := s.widest(n, n)
	special := s.bind(n, extents, standIns)
	r := special.Range
	for d, local := range r.Local {
		if local > 0 { // the analysis knows only whole work-groups
			r.Global[d] -= r.Global[d] % local
		}
	}
	usesNull := func(v *ir.Value) bool { return isStandIn[v.Mem] }
	if r.Items() == 0 || !special.Kernel.Any(usesNull) {
		return nil
	}
	for _, x := range access.Analyze(simplify.Kernel(simplify.Variables(special.Kernel), r), r).Accesses() {
		if usesNull(x.Value) && x.Algebra().Possible(x.When) == omega.Yes {
			return x
		}
	}
	return nil
}
