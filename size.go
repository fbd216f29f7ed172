package fusec

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// A Size is a number that an update can change, or an expression of such numbers. It may be a scalar argument, the range of a
// [LaunchSized], or the count of a [CopySized], a [FillSized] or an [AllocSized]; one [Size.To] then changes them all.
//
// Once a size has changed, fusec plans for a whole range of sizes where it can, so that further changes build nothing.
type Size struct {
	d   *record.Dynamic
	err error
}

// NewSize returns a size with a name for expressions and messages, and the value that it has until it is changed.
func NewSize(name string, first int) Size {
	if !expr.IsName(name) || first < 0 {
		return Size{err: fmt.Errorf("the size %q needs a name of letters, digits and _, and a value that is not negative", name)}
	}
	return sizeFor(sizes.Formula{Expr: sizes.Var(0), Parameters: []*sizes.Parameter{{Name: name, First: int64(first)}}}, int64(first))
}

// SizeOf returns an expression of some sizes that [NewSize] made, such as "(n + 255) / 256 * 256", or a constant. It has
// + - * / %, min and max, and division truncates. With a float in it, as in "1.0 / n", it can only be a scalar argument.
// A fault in it is reported when it is used.
func SizeOf(expression string, of ...Size) Size {
	var f sizes.Formula
	names, formulas := expr.Names{}, expr.Formulas{}
	for i, s := range of {
		p := s.parameter()
		if p == nil || formulas[p.Name] != nil {
			return Size{err: cmp.Or(s.err, fmt.Errorf("the sizes of %q must be made by NewSize, with different names", expression))}
		}
		f.Parameters, names[p.Name], formulas[p.Name] = append(f.Parameters, p), number.Int(p.First), sizes.Var(i)
	}
	first, formula, err := expr.Follow(expression, names, formulas)
	switch {
	case err != nil:
		return Size{err: err}
	case first.Int == nil:
		f.Expr = cmp.Or(formula, sizes.Float(first.Float))
		return sizeFor(f, first.Float)
	case !first.Int.IsInt64():
		return Size{err: fmt.Errorf("%q is too large", expression)}
	}
	f.Expr = cmp.Or(formula, sizes.Int(first.Int.Int64()))
	return sizeFor(f, first.Int.Int64())
}

func sizeFor(f sizes.Formula, first any) Size {
	return Size{d: &record.Dynamic{First: first, Follows: &f, Encode: encode}}
}

func (s Size) identity() *record.Dynamic { return s.d }

func (s Size) fault() error {
	if s.d == nil {
		return cmp.Or(s.err, errors.New("the size is the zero Size"))
	}
	return nil
}

// parameter returns nil unless the size is one by itself.
func (s Size) parameter() *sizes.Parameter {
	if s.d == nil || s.d.Follows.Op != sizes.Variable {
		return nil
	}
	return s.d.Follows.Parameters[s.d.Follows.Value]
}

// count returns the first value of a size that counts something, and its formula.
func (s Size) count() (int, *sizes.Formula, error) {
	if err := s.fault(); err != nil {
		return 0, nil, err
	}
	first, whole := s.d.First.(int64)
	if !whole {
		return 0, nil, fmt.Errorf("%s is not an integer", s.d.Follows)
	}
	return int(first), s.d.Follows, nil
}

// To returns the change of a size that [NewSize] made.
func (s Size) To(value int) Change { return Change{size: &s, value: int64(value)} }

// resize makes the change of a size.
func (c Change) resize(v *record.Version) error {
	p := c.size.parameter()
	if p == nil {
		return fault.Invalid("only a size that NewSize made can be changed")
	}
	return v.SetSize(p, c.value.(int64))
}

// A SizedRange is a [Range] whose global size follows sizes.
type SizedRange struct {
	Global        []Size
	Local, Offset []int
}

// ItemsOf returns the range with the given global size.
func ItemsOf(global ...Size) SizedRange { return SizedRange{Global: global} }

// In returns the range with a local size.
func (r SizedRange) In(local ...int) SizedRange {
	r.Local = local
	return r
}

// LaunchSized is [Launch] over a range that follows sizes.
func LaunchSized(k *Kernel, r SizedRange, args ...any) Command {
	first, extent := Range{Local: append([]int{}, r.Local...), Offset: append([]int{}, r.Offset...)}, &record.Extent{}
	var failure error
	for _, s := range r.Global {
		n, formula, err := s.count()
		first.Global, extent.Formulas, failure = append(first.Global, n), append(extent.Formulas, formula), cmp.Or(failure, err)
	}
	extent.Resolve = func(n *ir.Node, global []int64) (err error) {
		n.Range, err = k.extent(Range{lo.Map(global, func(size int64, _ int) int { return int(size) }), first.Local, first.Offset})
		return err
	}
	return Launch(k, first, args...).following(newCommand(KernelKind), extent, failure)
}

// following returns the command with an extent, at the place of another.
func (c Command) following(made Command, extent *record.Extent, err error) Command {
	c.op.Where, c.op.Extent, c.op.Err = made.op.Where, extent, cmp.Or(err, c.op.Err)
	return c
}

// bytesOfCount returns the first value of a count of elements, and the extent of a transfer of them.
func bytesOfCount[T any](count Size) (int, *record.Extent, error) {
	first, formula, err := count.count()
	if err != nil {
		return 0, nil, err
	}
	return first, &record.Extent{Formulas: []*sizes.Formula{formula.Times(sizeOf[T]())}, Resolve: func(n *ir.Node, bytes []int64) error {
		n.Size = bytes[0]
		return nil
	}}, nil
}

// CopySized is [Copy] with a count that follows sizes.
func CopySized[T any](to, from Ptr[T], count Size) Command {
	first, extent, err := bytesOfCount[T](count)
	return Copy(to, from, first).following(newCommand(CopyKind), extent, err)
}

// FillSized is [Fill] with a count that follows sizes.
func FillSized[T any](to Ptr[T], value T, count Size) Command {
	first, extent, err := bytesOfCount[T](count)
	return Fill(to, value, first).following(newCommand(FillKind), extent, err)
}

// AllocSized returns memory whose count follows sizes. It is [Internal], has no first contents, and exists only during each
// run of a graph, so the host cannot read or write it. An executable takes what is left of it after fusing, as its sizes need.
func AllocSized[T any](d *Device, count Size, opts ...AllocOption) (Ptr[T], error) {
	first, formula, err := count.count()
	if err != nil {
		return Ptr[T]{}, fault.AsInvalid(err)
	}
	a, err := describe[T](d, first, append([]AllocOption{Internal(), NoInit()}, opts...))
	if err != nil {
		return Ptr[T]{}, err
	}
	a.Follows = formula.Times(sizeOf[T]())
	return Ptr[T]{pointer{allocation: a}}, nil
}
