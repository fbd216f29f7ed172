//go:build linux

package compiler

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// remarksOfAWindow is how many of the passes' remarks go into the report: those with the most bytes at stake.
const remarksOfAWindow = 16

// compiled is an answer, and what was learnt of its shape.
type compiled struct {
	answer
	pinned []span
	chancy bool
}

// A scheme is a Plan for a draft.
type scheme struct {
	*plan.Plan
	debt debt
	// given has, for each step that is just one of the window's commands, the number of its node.
	given map[*plan.Step]int
}

// compile makes the answer for a window. The samples are the values of some windows of its shape, its own among them.
func (s *workshop) compile(ctx context.Context, w *window, samples [][]byte) (compiled, error) {
	if err := s.open(w.device); err != nil {
		return compiled{}, err
	}
	d := s.draw(ctx, w, samples, nil)
	made, err := s.plan(ctx, d, d.findDebt())
	if err == nil && w.hasAddresses() {
		if strays := made.strays(d); len(strays) > 0 {
			d = s.draw(ctx, w, samples, strays)
			made, err = s.plan(ctx, d, d.findDebt())
		}
	}
	if err == nil && made.debt.owed != nil && !made.sparesAGhost() {
		made, err = s.plan(ctx, d, made.debt.none())
	}
	if err != nil {
		return compiled{}, err
	}
	c := compiled{answer{Notes: made.notes(d), Guards: d.guards}, d.pinned, d.chancy}
	if _, err := clang.Find(); err != nil {
		c.Notes = append(c.Notes, note{"no-clang", "no kernel can be fused: " + err.Error()})
	}
	var rest writer
	rest.bytes(made.debt.roles)
	if rest.flag(made.gains(d)) {
		err = s.writeWork(ctx, &rest, d, made)
	}
	c.Plan = rest
	for _, o := range w.origins {
		err = cmp.Or(err, o.recheck())
	}
	return c, err
}

func (s *workshop) plan(ctx context.Context, d *draft, owing debt) (scheme, error) {
	made := scheme{debt: owing}
	owing.apply(d)
	mode := lo.Ternary(d.mode == "always", passes.Always, passes.Auto)
	planner, err := plan.New(ctx, d.input(s.builder.Device), plan.Options{Strict: d.strict, Passes: passes.Options{Mode: mode, AllowOutOfBounds: true}})
	if err != nil {
		return made, err
	}
	_, err = planner.Plan(ctx, func(p *plan.Plan) error {
		made.Plan, made.given = p, d.findGiven(p)
		own, err := made.own()
		if err != nil {
			return err
		}
		loaded, err := s.builder.Load(ctx, own)
		if err == nil {
			loaded.Close()
		}
		return err
	})
	return made, err
}

// findGiven returns the steps that do just what one node does, which the layer can then run from the program's own kernel.
func (d *draft) findGiven(p *plan.Plan) map[*plan.Step]int {
	given := map[*plan.Step]int{}
	for i := range p.Steps {
		if s := &p.Steps[i]; s.Kind.Launches() && len(s.Commands) == 1 && d.isJust(p, s, d.nodes[s.Commands[0]]) {
			given[s] = s.Commands[0]
		}
	}
	return given
}

func (d *draft) isJust(p *plan.Plan, s *plan.Step, n *ir.Node) bool {
	args := n.Args
	if n.Kernel != nil {
		if s.Kind != plan.Kernel || p.Programs[s.Program].Variant.Program != n.Kernel.Program || ir.Range(s.Range) != n.Range {
			return false
		}
		call, err := d.programs[n.Kernel.Program].Call(n.Kernel.Name, args, false)
		if err != nil || call == nil || call.Kernel != s.Kernel {
			return false
		}
		args = call.Args
	} else if s.Kind != lo.Ternary(n.Kind == ir.CopyNode, plan.Copy, plan.Fill) || s.Size != n.Size {
		return false
	}
	return slices.EqualFunc(s.Args, args, func(a plan.Arg, b ir.Arg) bool {
		switch a.Kind {
		case plan.BufferArg:
			return a.Buffer == slices.Index(d.buffers, b.Buffer) && a.Offset == b.Offset
		case plan.SlotArg:
			return a.Slot == b.Slot
		}
		return b.Buffer == nil && b.Slot == 0 && bytes.Equal(a.Value, b.Bytes) && a.Size == b.Size
	})
}

// own returns the kernels that the layer must build, and their programs, as a Plan that is only to be loaded.
func (m scheme) own() (*plan.Plan, error) {
	own, numbers := &plan.Plan{}, map[int]int{}
	for _, s := range m.launches() {
		if _, given := m.given[s]; given || s.Kind != plan.Kernel {
			continue
		}
		p := m.Programs[s.Program]
		if p.Source == "" && p.Link == nil {
			return nil, fmt.Errorf("the plan changes the arguments of %s, which can only run as it was given", s.Label)
		}
		if _, ok := numbers[s.Program]; !ok {
			numbers[s.Program], own.Programs = len(own.Programs), append(own.Programs, p)
		}
		step := *s
		step.Program, step.After, step.Stage = numbers[s.Program], nil, 0
		own.Steps = append(own.Steps, step)
	}
	return own, nil
}

func (m scheme) launches() (steps []*plan.Step) {
	for i, s := range m.Steps {
		if s.Kind.Launches() {
			steps = append(steps, &m.Steps[i])
		}
	}
	return steps
}

func (m scheme) gains(d *draft) bool {
	return len(m.given) != len(d.nodes) || len(m.launches()) != len(d.nodes)
}

// strays returns the nodes that are not closed, and yet may reach an allocation that they are not given.
func (m scheme) strays(d *draft) (nodes []int) {
	for _, r := range m.Report.Remarks {
		if r.Code == remark.OutOfBounds.Code {
			nodes = append(nodes, r.Commands...)
		}
	}
	for _, s := range m.launches() {
		if s.UnknownMemory {
			nodes = append(nodes, s.Commands...)
		}
	}
	return lo.Reject(nodes, func(n, _ int) bool { return d.nodes[n].Kernel == nil || d.nodes[n].Kernel.Program == closedProgram })
}

// sparesAGhost reports whether the debt is of any use.
func (m scheme) sparesAGhost() bool {
	return lo.SomeBy(lo.Range(len(m.debt.roles)), func(i int) bool { return m.debt.roles[i]&roleGhost != 0 && !m.Buffers[i].Used })
}

func (m scheme) notes(d *draft) (notes []note) {
	if m.gains(d) {
		spared := lo.CountBy(m.Buffers[:len(d.roots)], func(b plan.Buffer) bool { return b.Internal && !b.Used })
		notes = append(notes, note{"window", fmt.Sprintf("%s run as %d, and leave %d of their %d buffers untouched", d.window, len(m.launches()), spared, len(d.roots))})
	}
	for _, n := range d.nodes {
		if k := n.Kernel; k != nil && k.Program == closedProgram {
			notes = append(notes, note{"as-given", fmt.Sprintf("%s runs as it was given: %s", code{name: k.Name}.title(), k.Opaque)})
		}
	}
	notes = lo.Uniq(notes)
	remarks := slices.Clone(m.Report.Remarks)
	slices.SortStableFunc(remarks, func(a, b ir.Remark) int { return cmp.Compare(b.Bytes, a.Bytes) })
	for _, r := range remarks[:min(len(remarks), remarksOfAWindow)] {
		notes = append(notes, note{r.Code, r.Message})
	}
	return notes
}

// ship returns a program as source that needs no other file, and as the driver's binary.
func (s *workshop) ship(ctx context.Context, d *draft, p plan.Program) (alone bundle.Program, binary []byte, err error) {
	alone = bundle.Program{Source: p.Source, Options: p.Options}
	if user, ok := d.programs[p.Variant.Program].(*program.Program); ok {
		alone, err = user.Standalone(ctx, p.Variant)
		if err != nil {
			return alone, nil, err
		}
	}
	built, err := s.builder.Device.Build(p)
	if err != nil {
		return alone, nil, err
	}
	defer built.Release()
	return alone, built.Binary(), nil
}
