package record

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// Commands keep the formulas of what follows sizes, and a version has the values. So versions that differ only in sizes share
// their items and their shape, and an update evaluates each formula once and checks the commands that have one.

// An Extent is the global size of a launch, or the bytes of a copy or a fill, as formulas.
type Extent struct {
	Formulas []*sizes.Formula
	// Resolve gives a node their values, or says why it cannot have them.
	Resolve func(n *ir.Node, values []int64) error
}

// sizing is what follows sizes in some items. It is shared by the versions that have those.
type sizing struct {
	parameters []*sizes.Parameter
	// exprs has each formula over the parameters.
	exprs map[*sizes.Formula]*sizes.Expr
	// items has the places of those with an extent, or with memory that follows sizes.
	items []int
}

// An extent is what an [Extent] now comes to.
type extent struct {
	ir.Range
	bytes int64
}

// note adds a formula, and returns its expression, or nil for none.
func (s *sizing) note(f *sizes.Formula) *sizes.Expr {
	if f != nil && s.exprs[f] == nil {
		s.parameters = lo.Union(s.parameters, f.Parameters)
		s.exprs[f] = f.Among(s.parameters)
	}
	return s.exprs[f]
}

// noteSizes finds the formulas of the item at a place, and adds them to its shape.
func (v *Version) noteSizes(at int, shape []byte) []byte {
	it, before := v.Items[at], len(shape)
	if it.Extent != nil {
		shape = fmt.Append(shape, lo.Map(it.Extent.Formulas, func(f *sizes.Formula, _ int) *sizes.Expr { return v.note(f) }))
	}
	for _, a := range it.Allocations {
		if a.Follows != nil {
			shape = fmt.Append(shape, " in ", v.note(a.Follows))
		}
	}
	if len(shape) > before {
		v.items = append(v.items, at)
	}
	for i := range it.Node.Args {
		if d := it.Dynamics[i]; d != nil && d.Follows != nil {
			shape = fmt.Append(shape, " ", i, "=", v.note(d.Follows))
		}
	}
	return shape
}

// follows reports whether a command, or any that it might be, has a size.
func (c Command) follows(p *sizes.Parameter) bool {
	formulas := lo.Map(c.Allocations, func(a *exec.Allocation, _ int) *sizes.Formula { return a.Follows })
	for _, d := range c.Dynamics {
		formulas = append(formulas, d.Follows)
	}
	if c.Extent != nil {
		formulas = append(formulas, c.Extent.Formulas...)
	}
	return slices.ContainsFunc(formulas, func(f *sizes.Formula) bool { return f != nil && slices.Contains(f.Parameters, p) }) ||
		slices.ContainsFunc(c.Choices, func(other Command) bool { return other.follows(p) })
}

// SetSize changes a size of a version that is not yet in use. [Version.Resize] must follow.
func (v *Version) SetSize(p *sizes.Parameter, value int64) error {
	switch {
	case !slices.Contains(v.parameters, p) && !slices.ContainsFunc(v.Nodes, func(n Item) bool { return n.follows(p) }):
		return fault.Invalid("no node of the executable has the size %s", p.Name)
	case value < 0:
		return fault.Invalid("the size %s cannot be %d", p.Name, value)
	}
	v.changedSizes = lo.Assign(v.changedSizes, map[*sizes.Parameter]int64{p: value})
	return nil
}

// Resize works out all that follows the sizes, and checks each command that this changes.
func (v *Version) Resize() error {
	if len(v.exprs) == 0 {
		return nil
	}
	v.Sizes = lo.Map(v.parameters, func(p *sizes.Parameter, _ int) int64 { return lo.ValueOr(v.changedSizes, p, p.First) })
	for i := range v.slots {
		if s := &v.slots[i]; s.dynamic.Follows != nil {
			if err := v.resizeSlot(s); err != nil {
				return s.user.Fault(fault.Invalid("%s, where %s: %w", s.param, v.describeSizes(), err))
			}
		}
	}
	v.extents = make(map[int]extent, len(v.items))
	for _, at := range v.items {
		if err := v.resizeItem(at); err != nil {
			return v.Items[at].Fault(fault.Invalid("where %s: %w", v.describeSizes(), err))
		}
	}
	return nil
}

func (v *Version) describeSizes() (text string) {
	for i, p := range v.parameters {
		text += fmt.Sprintf("%s%s is %d", lo.Ternary(i > 0, " and ", ""), p.Name, v.Sizes[i])
	}
	return text
}

func noValue(f *sizes.Formula) error { return fmt.Errorf("%s divides by zero, or is too large", f) }

func (v *Version) count(f *sizes.Formula) (int64, error) {
	n, ok := v.exprs[f].Eval(v.Sizes)
	if !ok {
		return 0, noValue(f)
	} else if n < 0 {
		return 0, fmt.Errorf("%s is negative", f)
	}
	return n, nil
}

func (v *Version) resizeSlot(s *slot) (err error) {
	e := v.exprs[s.dynamic.Follows]
	var value any
	var ok bool
	if e.IsReal() {
		value, ok = e.EvalReal(v.Sizes)
	} else {
		value, ok = e.Eval(v.Sizes)
	}
	if !ok {
		return noValue(s.dynamic.Follows)
	}
	s.arg.Bytes, err = s.dynamic.Encode(s.param, value)
	return err
}

func (v *Version) resizeItem(at int) error {
	it := v.Items[at]
	n := it.Node
	if it.Extent != nil {
		values := make([]int64, len(it.Extent.Formulas))
		for d, f := range it.Extent.Formulas {
			value, err := v.count(f)
			if err != nil {
				return err
			}
			values[d] = value
		}
		if err := it.Extent.Resolve(&n, values); err != nil {
			return err
		}
		v.extents[at] = extent{n.Range, n.Size}
	}
	for i := range n.Args {
		arg, a := v.argument(it, i, false)
		if a == nil {
			continue
		}
		bytes, err := v.bytesOf(a)
		if needed := max(n.Size, arg.Size); err != nil || needed > bytes-arg.Offset {
			return cmp.Or(err, fmt.Errorf("%d bytes from byte %d on do not fit in %s, which has %d", needed, arg.Offset, a.Buffer.Name, bytes))
		}
	}
	if n.Kind == ir.CopyNode && n.Args[0].Buffer == n.Args[1].Buffer && max(n.Args[0].Offset-n.Args[1].Offset, n.Args[1].Offset-n.Args[0].Offset) < n.Size {
		return errors.New("its source and destination overlap")
	}
	return nil
}

// bytesOf returns the size that an allocation now has.
func (v *Version) bytesOf(a *exec.Allocation) (int64, error) {
	if a.Follows == nil {
		return a.Buffer.Size, nil
	}
	return v.count(a.Follows)
}

// symbolic reports whether the passes can take a slot as an expression of the sizes.
func (v *Version) symbolic(s slot) bool {
	t, known := number.TypeNamed(s.param.Resolved.Name)
	return s.dynamic.Follows != nil && !v.exprs[s.dynamic.Follows].IsReal() && known && !t.IsFloat() && t.Lanes == 1
}

// RangeInput is Input for a plan that is to hold for a range of sizes, given the extremes that they have had, by parameter.
func (v *Version) RangeInput(seen map[*sizes.Parameter][2]int64) plan.Input {
	in := v.input(true)
	in.Sizes = &sizes.Problem{
		Values: v.Sizes, Slots: len(v.slots), Scalars: map[int]*sizes.Expr{}, Extents: map[int][3]*sizes.Expr{}, Buffers: map[int]*sizes.Expr{},
	}
	for i, p := range v.parameters {
		extremes := lo.ValueOr(seen, p, [2]int64{v.Sizes[i], v.Sizes[i]})
		in.Sizes.Names = append(in.Sizes.Names, p.Name)
		in.Sizes.Least, in.Sizes.Most = append(in.Sizes.Least, min(extremes[0], v.Sizes[i])), append(in.Sizes.Most, max(extremes[1], v.Sizes[i]))
	}
	for i, s := range v.slots {
		if v.symbolic(s) {
			in.Sizes.Scalars[i+1] = v.exprs[s.dynamic.Follows]
		}
	}
	for at := range maps.Keys(v.extents) {
		var exprs [3]*sizes.Expr
		for d, f := range v.Items[at].Extent.Formulas {
			exprs[d] = lo.Ternary(v.exprs[f].Op == sizes.Const, nil, v.exprs[f])
		}
		in.Sizes.Extents[at] = exprs
	}
	for i, a := range v.Memory {
		if a.Follows != nil {
			in.Sizes.Buffers[i] = v.exprs[a.Follows]
		}
	}
	return in
}

// Parameters returns the sizes whose values are in Sizes.
func (v *Version) Parameters() []*sizes.Parameter { return v.parameters }
