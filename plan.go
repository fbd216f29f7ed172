package fusec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A plan is a graph as steps for a queue, with the driver's objects that those need.
type plan struct {
	steps       []runtime.Step
	allocations []*allocation
	units       []*unit
	kernels     map[string]*runtime.Kernel // by unit, name and arguments
	listing     string
}

// A unit is one program to build: generated code, or a user's source, which may have been given a wrapper.
type unit struct {
	unitKey
	node  *ir.Node // the first that needs it
	built *runtime.Program
}

type unitKey struct {
	user *Program
	codegen.Program
}

// A rejection is the driver's refusal of generated code.
type rejection struct {
	node  *ir.Node
	cause error
}

func (r *rejection) Error() string {
	return fmt.Sprintf("the driver rejected the code generated for %s: %v", r.node.Label, r.cause)
}

func (r *rejection) Unwrap() error { return r.cause }

func (p *plan) release() {
	for _, k := range p.kernels {
		k.Release()
	}
	for _, u := range p.units {
		if u.built != nil {
			u.built.Release()
		}
	}
}

// A planner makes a plan.
type planner struct {
	plan
	*snapshot
	device    *Device
	strict    bool
	byKey     map[unitKey]*unit
	generated map[generation]codegen.Program
	text      strings.Builder
}

type generation struct {
	kernel *ir.Kernel
	local  [3]int64
}

// A launch is a kernel of a unit, with arguments that the driver can take.
type launch struct {
	*ir.Node
	unit *unit
	name string
	args []ir.Arg
}

// newPlan builds what the nodes of a sorted graph need, and gives memory to the buffers that they use.
func newPlan(ctx context.Context, d *Device, s *snapshot, strict bool) (*plan, error) {
	p := &planner{
		plan: plan{kernels: map[string]*runtime.Kernel{}}, snapshot: s, device: d, strict: strict,
		byKey: map[unitKey]*unit{}, generated: map[generation]codegen.Program{},
	}
	var launches []launch
	for _, n := range s.graph.Nodes {
		if n.Launches() {
			l, err := p.prepare(n)
			if err != nil {
				return nil, err
			}
			launches = append(launches, l)
		}
	}
	err := p.buildAll(ctx)
	if err == nil {
		err = d.locked(func() error { return p.bind(launches) })
	}
	if err != nil {
		p.release()
		return nil, err
	}
	p.listing = p.text.String()
	return new(p.plan), nil
}

// prepare decides what code a node runs.
func (p *planner) prepare(n *ir.Node) (launch, error) {
	if n.Kind == ir.FillNode {
		n = oddFill(n)
	}
	l, key := launch{Node: n, args: n.Args}, unitKey{}
	fmt.Fprintf(&p.text, "// %s: ", strings.Join(strings.Fields(n.Label), " "))
	if n.Kernel == nil {
		fmt.Fprintf(&p.text, "%d bytes, by the driver\n", n.Size)
		return l, nil
	}
	if user := p.programs[n.Kernel.Program]; user != nil {
		k, err := user.Kernel(n.Kernel.Name)
		if err != nil {
			return l, err
		}
		if c, ok := k.direct(n.Args); ok {
			key.user, key.Source, l.name, l.args = user, c.source, c.name, c.args
		} else if n.Kernel.Opaque != "" {
			return l, invalid("%s cannot take a pointer with an offset, or a loaded scalar: it has local variables, "+
				"a macro or an included file defines it, and fusec cannot read it (%s)", n.Label, n.Kernel.Opaque)
		}
	}
	if key.user != nil {
		p.text.WriteString("from its own source\n")
	} else {
		code, args := wrapGenerated(n.Kernel, n.Args)
		g := generation{code, n.Range.Local}
		if _, ok := p.generated[g]; !ok {
			p.generated[g] = codegen.Generate(code, codegen.Options{Target: p.device.Info().Target, Strict: p.strict, Local: g.local})
		}
		key.Program, l.name, l.args = p.generated[g], p.generated[g].Name, args
		fmt.Fprintf(&p.text, "%s, global %v, local %v\n", l.name, n.Range.Global[:n.Range.Dims], g.local[:n.Range.Dims])
	}
	if p.byKey[key] == nil {
		p.byKey[key] = &unit{unitKey: key, node: n}
		if p.units = append(p.units, p.byKey[key]); key.user == nil {
			p.text.WriteString(key.Source + "\n")
		}
	}
	l.unit = p.byKey[key]
	return l, nil
}

func (p *planner) buildAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(goruntime.GOMAXPROCS(0))
	for _, u := range p.units {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if u.user != nil {
				u.built, err = u.user.build(p.strict, u.Source)
			} else if u.built, err = p.device.context.Build(u.Source, u.Options); err != nil {
				err = &rejection{u.node, err}
			}
			return err
		})
	}
	return group.Wait()
}

// bind makes the steps. The device is locked.
func (p *planner) bind(launches []launch) error {
	used := map[*allocation]bool{}
	for _, l := range launches {
		for _, arg := range l.args {
			if a := p.snapshot.allocations[arg.Buffer]; a != nil && !used[a] {
				if err := a.usable(); err != nil {
					return fmt.Errorf("%s: %w", l.Label, err)
				}
				if err := a.materialize(); err != nil {
					return err
				}
				used[a], p.plan.allocations = true, append(p.plan.allocations, a)
			}
		}
		step := runtime.Step{Label: l.Label, Range: l.Range, Size: l.Size}
		if l.unit == nil {
			step.To, step.From, step.Pattern = p.place(l.args[0]), p.place(l.args[1]), l.args[1].Bytes
		} else if err := p.setKernel(&step, l); err != nil && l.unit.user == nil {
			return &rejection{l.Node, err}
		} else if err != nil {
			return fmt.Errorf("%s: %w", l.Label, err)
		}
		p.steps = append(p.steps, step)
	}
	return nil
}

func (p *planner) place(a ir.Arg) runtime.Place {
	if a.Buffer == nil {
		return runtime.Place{}
	}
	return runtime.Place{Memory: p.snapshot.allocations[a.Buffer].memory, Offset: a.Offset}
}

// setKernel gives a step its kernel. Launches with the same arguments share one.
func (p *planner) setKernel(step *runtime.Step, l launch) (err error) {
	args := make([]runtime.Arg, len(l.args))
	key := fmt.Appendf(nil, "%p %s", l.unit, l.name)
	for i, a := range l.args {
		args[i] = runtime.Arg{Bytes: a.Bytes, Local: a.Size, Memory: p.place(a).Memory}
		key = fmt.Appendf(key, " %x %d %p", a.Bytes, a.Size, a.Buffer)
	}
	if step.Kernel = p.kernels[string(key)]; step.Kernel != nil {
		return nil
	}
	if step.Kernel, err = l.unit.built.Kernel(l.name, args...); err != nil {
		return err
	}
	if p.kernels[string(key)] = step.Kernel; l.unit.user != nil {
		return nil
	}
	limits, err := step.Kernel.Limits()
	if limits.LocalBytes&^15 > p.device.Info().LocalBytes {
		return cmp.Or(err, errors.New("it needs more local memory than the device has"))
	}
	return err
}
