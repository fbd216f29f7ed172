package fusec

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A plan is a graph as stages of steps, with the driver's objects that those need. It names allocations
// and slots by number, so it serves every version with its key.
type plan struct {
	graph   *ir.Graph
	report  Report
	listing string
	origin  origin
	stages  []stage
	buffers []buffer
	pools   []pool
	units   []*unit
	kernels map[string]*runtime.Kernel // by unit, name and arguments
	// strays are the kernels that may follow pointers in memory, and reached the allocations that they know of.
	strays  []*runtime.Kernel
	reached []*allocation
}

// A stage is the device's work that waits for the same gates; or else one host task, wait or signal.
type stage struct {
	kind     ir.Kind // of the one node, or KernelNode
	item     int     // of the one node
	after    []int
	launches []launch
}

// A unit is one program to build: generated code, or a user's source, which may have been given a wrapper.
type unit struct {
	unitKey
	node  *ir.Node // the first that needs it
	built *runtime.Program
}

type unitKey struct {
	user       *Program
	edited     *translationUnit // of a user's program, the one, if any, that has the Source in place of its own
	strictness strictness       // of a user's source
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
	numbers     map[*ir.Buffer]int
	programs    map[int]*Program
	device      *Device
	strictness  map[int]strictness
	unoptimized bool
	byKey       map[unitKey]*unit
	generated   map[generation]codegen.Program
	text        strings.Builder
}

type generation struct {
	kernel *ir.Kernel
	local  [3]int64
}

// A launch is one step: a kernel of a unit, or else a copy or a fill. For a host task it only lists memory.
type launch struct {
	*ir.Node
	unit   *unit
	name   string
	kernel *runtime.Kernel
	args   []argument
}

// An argument is one that the driver can take, once its buffer or its slot is looked up.
type argument struct {
	ir.Arg
	buffer int // -1 for none
}

// newPlan builds what the nodes of a graph need. The plan is the device's.
func newPlan(ctx context.Context, d *Device, s *snapshot) (*plan, error) {
	p := &planner{
		plan:    plan{graph: s.graph, buffers: slices.Clone(s.buffers), kernels: map[string]*runtime.Kernel{}},
		numbers: s.numbers, programs: s.programs, device: d, strictness: s.strictness, unoptimized: s.unoptimized,
		byKey: map[unitKey]*unit{}, generated: map[generation]codegen.Program{},
	}
	if err := p.assemble(ctx); err != nil {
		p.release()
		return nil, err
	}
	p.sharePools()
	p.listing = p.text.String()
	made := new(p.plan)
	return made, d.adopt(made)
}

// assemble finds the stages, and has the driver build their kernels if there is one.
func (p *planner) assemble(ctx context.Context) error {
	if err := p.graph.Sort(); err != nil {
		return err
	}
	if err := p.findStages(); err != nil || p.device.described {
		return err
	}
	if err := p.buildAll(ctx); err != nil {
		return err
	}
	return p.makeKernels()
}

// findStages puts the stages in an order in which each comes after those that it waits for.
func (p *planner) findStages() error {
	type stageKey struct {
		gates gating.Set
		node  *ir.Node
	}
	gates := gating.Find(p.graph)
	keyOf := func(n *ir.Node) stageKey { return stageKey{gates[n], lo.Ternary(n.Kind >= ir.HostNode, n, nil)} }
	rank := func(k stageKey) int { return 2*k.gates.Count() + lo.Ternary(k.node != nil, 1, 0) }
	keys := lo.Uniq(lo.Map(p.graph.Nodes, func(n *ir.Node, _ int) stageKey { return keyOf(n) }))
	slices.SortStableFunc(keys, func(a, b stageKey) int { return rank(a) - rank(b) })
	p.stages = make([]stage, max(len(keys), 1))
	index := map[stageKey]int{}
	for i, key := range keys {
		if index[key] = i; key.node != nil {
			p.stages[i].kind, p.stages[i].item = key.node.Kind, key.node.Commands[0]
		}
	}
	for _, n := range p.graph.Nodes {
		i := index[keyOf(n)]
		st := &p.stages[i]
		for _, m := range n.After {
			if j := index[keyOf(m)]; j != i && !slices.Contains(st.after, j) {
				st.after = append(st.after, j)
			}
		}
		if n.Kind == ir.HostNode {
			st.launches = []launch{{Node: n, args: p.number(n.Args)}}
		} else if n.Launches() {
			l, err := p.prepare(n)
			if err != nil {
				return err
			}
			st.launches = append(st.launches, l)
			p.report.Launches++
		}
	}
	return nil
}

func (p *planner) number(args []ir.Arg) []argument {
	return lo.Map(args, func(a ir.Arg, _ int) argument {
		if a.Buffer == nil {
			return argument{a, -1}
		}
		p.buffers[p.numbers[a.Buffer]].used = true
		return argument{a, p.numbers[a.Buffer]}
	})
}

// prepare decides what code a node runs.
func (p *planner) prepare(n *ir.Node) (launch, error) {
	if n.Kind == ir.FillNode {
		n = oddFill(n)
	}
	l, key, args := launch{Node: n}, unitKey{}, slices.Clone(n.Args)
	for i, a := range args {
		if b := a.Buffer; b != nil && b.Parent != nil {
			args[i].Buffer, args[i].Offset = b.Parent, b.Start+a.Offset
		}
	}
	fmt.Fprintf(&p.text, "// %s: ", strings.Join(strings.Fields(n.Label), " "))
	if n.Kernel == nil {
		fmt.Fprintf(&p.text, "%d bytes, by the driver\n", n.Size)
		l.args = p.number(args)
		return l, nil
	}
	if user := p.programs[n.Kernel.Program]; user != nil {
		k, err := user.Kernel(n.Kernel.Name)
		if err != nil {
			return l, err
		}
		if c, ok := k.direct(args); ok {
			key.user, key.strictness, l.name, args = user, p.strictness[user.id], c.name, c.args
			if c.source != k.home.source.Text {
				key.edited, key.Source = k.home, c.source
			}
		} else if n.Kernel.Opaque != "" {
			return l, invalid("%s cannot take a pointer with an offset, or a loaded scalar: it may have local variables or attributes, "+
				"a macro or an included file defines it, and fusec cannot read it (%s)", n.Label, n.Kernel.Opaque)
		}
	}
	if key.user == nil && !n.Range.Uniform() {
		return l, invalid("%s cannot take a pointer with an offset, or a loaded scalar, and smaller last work-groups: "+
			"it has local variables, and a macro or an included file defines it", n.Label)
	}
	if key.user != nil {
		p.text.WriteString("from its own source\n")
	} else {
		g := generation{local: n.Range.Local}
		g.kernel, args = wrapGenerated(n.Kernel, args)
		if _, ok := p.generated[g]; !ok {
			p.generated[g] = codegen.Generate(g.kernel, codegen.Options{Target: p.device.Info().Target, Strict: p.strictness != nil, Local: g.local})
		}
		key.Program, l.name = p.generated[g], p.generated[g].Name
		fmt.Fprintf(&p.text, "%s, global %v, local %v\n", l.name, n.Range.Global[:n.Range.Dims], g.local[:n.Range.Dims])
	}
	if p.unoptimized && key.user != nil {
		key.strictness.options += " -cl-opt-disable"
	} else if p.unoptimized {
		key.Options += " -cl-opt-disable"
	}
	if p.byKey[key] == nil {
		p.byKey[key] = &unit{unitKey: key, node: n}
		if p.units = append(p.units, p.byKey[key]); key.user == nil {
			p.text.WriteString(key.Source + "\n")
		}
	}
	l.unit, l.args = p.byKey[key], p.number(args)
	return l, nil
}

func (p *planner) buildAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(goruntime.GOMAXPROCS(0))
	for i, u := range p.units {
		group.Go(func() (err error) {
			defer progress.Begin(ctx, "building kernel %d of %d", i+1, len(p.units))()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if u.user != nil {
				u.built, err = u.user.build(u.strictness, u.edited, u.Source)
			} else if u.built, err = p.device.buildGenerated(u.Program); err != nil {
				err = &rejection{u.node, err}
			}
			return err
		})
	}
	return group.Wait()
}

// makeKernels gives each launch its kernel. Launches with the same arguments share one, which then need not be set again.
func (p *planner) makeKernels() error {
	for _, st := range p.stages {
		for i := range st.launches {
			l := &st.launches[i]
			if l.unit == nil {
				continue
			}
			if err := p.makeKernel(l); err != nil && l.unit.user == nil {
				return &rejection{l.Node, err}
			} else if err != nil {
				return fmt.Errorf("%s: %w", l.Label, err)
			}
		}
	}
	return nil
}

func (p *planner) makeKernel(l *launch) (err error) {
	key := fmt.Appendf(nil, "%p %s", l.unit, l.name)
	for _, a := range l.args {
		key = fmt.Appendf(key, " %x %d %d %d", a.Bytes, a.Size, a.Slot, a.buffer)
	}
	if l.kernel = p.kernels[string(key)]; l.kernel != nil {
		return nil
	}
	if l.kernel, err = l.unit.built.Kernel(l.name); err != nil {
		return err
	}
	if p.kernels[string(key)] = l.kernel; l.Kernel.Opaque != "" || traits.MayAccessUnknownMemory(l.Kernel) {
		p.strays = append(p.strays, l.kernel)
	}
	limits, err := l.kernel.Limits()
	switch {
	case err != nil || l.unit.user != nil:
		return err
	case !p.device.holds(limits, 0):
		return errors.New("it needs more local memory than the device has")
	case !p.device.takesGroup(limits, l.Range.GroupSize()):
		return fmt.Errorf("it needs work-groups of %d work-items, and can have %d", l.Range.GroupSize(), limits.MaxGroup)
	}
	return nil
}

// reach tells the kernels that may follow pointers which addresses have been given out. The device is locked.
// It compares allocations, since a new one may have the address of one that was freed.
func (p *plan) reach(d *Device) error {
	if len(p.strays) == 0 || slices.Equal(p.reached, d.exposed) {
		return nil
	}
	listed := d.exposed
	if len(listed) == 0 { // the old list must go, and a driver need not take an empty one
		if d.placeholder == nil {
			d.placeholder = &allocation{device: d, mappable: true, buffer: &ir.Buffer{Name: "a placeholder"}}
		}
		if err := d.placeholder.materialize(); err != nil {
			return err
		}
		listed = []*allocation{d.placeholder}
	}
	addresses := lo.Map(listed, func(a *allocation, _ int) uintptr { return a.memory.Address })
	for _, k := range p.strays {
		if err := k.Reach(addresses); err != nil {
			return err
		}
	}
	p.reached = d.exposed
	return nil
}
