package plan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// A Plan for a range of sizes has the largest launches and buffers of that range, and expressions for what they are at given sizes.
// [Plan.At] evaluates those, and leaves an ordinary Plan with the same programs and steps.

// Sizing is the part of a Plan that follows sizes. Steps and buffers have their own expressions.
type Sizing struct {
	Names []string `json:"names"`
	// Conditions are those under which the Plan is right.
	Conditions []sizes.Condition `json:"conditions"`
	// Scalars has the values that arguments of the kind [SizeArg] name.
	Scalars []*sizes.Expr `json:"scalars,omitempty"`
}

// Holds reports whether the Plan is for a range of sizes that has some.
func (p *Plan) Holds(values []int64) bool {
	return p.Sizing != nil && len(values) == len(p.Sizing.Names) && sizes.AllHold(p.Sizing.Conditions, values)
}

func (s *Sizing) String() string {
	return strings.Join(lo.Map(s.Conditions, func(c sizes.Condition, _ int) string {
		switch text := c.Expr.Format(s.Names); {
		case c.Least == c.Most:
			return fmt.Sprintf("%s = %d", text, c.Most)
		case c.Least <= -sizes.Limit:
			return fmt.Sprintf("%s <= %d", text, c.Most)
		default:
			return fmt.Sprintf("%d <= %s <= %d", c.Least, text, c.Most)
		}
	}), ", ")
}

// At returns the Plan for some sizes, which is p itself unless that is for a range.
func (p *Plan) At(values []int64) (*Plan, error) {
	if p.Sizing == nil {
		return p, nil
	}
	valid := p.Holds(values)
	eval := func(e *sizes.Expr) int64 {
		n, ok := e.Eval(values)
		valid = valid && ok
		return n
	}
	at := *p
	at.Sizing, at.Steps, at.Buffers, at.Pools = nil, slices.Clone(p.Steps), slices.Clone(p.Buffers), slices.Clone(p.Pools)
	for i := range at.Steps {
		at.Steps[i].resize(p.Sizing.Scalars, eval)
	}
	for i := range at.Pools {
		at.Pools[i].Bytes = 0
	}
	at.Conditions.Memory = slices.Clone(p.Conditions.Memory)
	for i := range at.Buffers {
		b := &at.Buffers[i]
		if b.Follows != nil {
			b.Bytes, b.Follows = eval(b.Follows), nil
			at.Conditions.Memory[i] = b.Bytes
		}
		if b.Place != nil {
			at.Pools[b.Place.Pool].Bytes = max(at.Pools[b.Place.Pool].Bytes, b.Place.Offset+b.Bytes)
		}
	}
	if !valid {
		return nil, fmt.Errorf("the plan holds where %v, and the sizes are %v", p.Sizing, values)
	}
	return &at, nil
}

// resize gives a copy of a step the values of its expressions. One that is left with no work becomes a join.
func (s *Step) resize(scalars []*sizes.Expr, eval func(*sizes.Expr) int64) {
	s.Args = slices.Clone(s.Args)
	for i, a := range s.Args {
		if a.Kind == SizeArg {
			s.Args[i] = Arg{Kind: ValueArg, Value: binary.LittleEndian.AppendUint64(nil, uint64(eval(scalars[a.Slot-1])))[:a.Size]}
		}
	}
	for d, e := range s.Extent {
		if e != nil && s.Kind == Kernel {
			s.Range.Global[d] = eval(e)
		} else if e != nil {
			s.Size = eval(e)
		}
	}
	if s.Extent != nil && (s.Kind == Kernel && ir.Range(s.Range).Items() == 0 || s.Kind != Kernel && s.Size == 0) {
		s.Kind, s.Args = Join, nil
	}
	s.Extent = nil
}

// follow gives a Plan what the passes have said of its sizes.
func (l *lowering) follow(g *ir.Graph) {
	if l.solution == nil {
		return
	}
	l.plan.Sizing = &Sizing{Names: l.in.Sizes.Names, Conditions: l.solution.Conditions, Scalars: l.solution.Scalars}
	for i, b := range g.Buffers[:len(l.given)] {
		l.numbers[b] = i
		if bytes := l.solution.Buffers[b]; bytes != nil {
			l.plan.Buffers[i].Bytes, l.plan.Buffers[i].Follows, l.plan.Conditions.Memory[i] = b.Size, bytes, b.Size
		}
	}
}

// extentOf returns the expressions for the step of a node, or nil if it has none. A copy or a fill may run as a kernel.
func (l *lowering) extentOf(n, runsAs *ir.Node) []*sizes.Expr {
	if l.solution == nil || l.solution.Extents[n] == [3]*sizes.Expr{} {
		return nil
	}
	exprs := l.solution.Extents[n]
	if n != runsAs {
		exprs[0] = sizes.Apply(sizes.Div, exprs[0], sizes.Int(n.Size/runsAs.Range.Items()))
	}
	return exprs[:]
}

func (p *Plan) verifySizing() error {
	for i, b := range p.Buffers {
		if b.Follows != nil && (p.Sizing == nil || b.Lifetime != Transient || i >= len(p.Conditions.Memory)) {
			return fmt.Errorf("%s follows sizes, and is not a transient allocation of a plan for a range", b.Name)
		}
	}
	if slices.ContainsFunc(p.Steps, func(s Step) bool {
		return s.Extent != nil && (p.Sizing == nil || len(s.Extent) > 3 || !s.Kind.Launches())
	}) {
		return errors.New("a step follows sizes, and is not a launch of a plan for a range")
	}
	return nil
}
