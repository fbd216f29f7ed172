package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/nesting"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A lowering turns the nodes of a graph into steps.
type lowering struct {
	*Planner
	plan    *Plan
	numbers map[*ir.Buffer]int
	// These let equal launches share their work.
	variants  map[Variant]int
	generated map[generation]codegen.Program
	programs  map[codegen.Program]int
	unknown   map[*ir.Kernel]bool
	// solution is set for a range of sizes.
	solution *sizes.Solution
	within   nesting.Tree
	// cells has the bodies whose launches are guarded, by their starts.
	cells map[*ir.Node]cell
}

type generation struct {
	kernel *ir.Kernel
	local  [3]int64
	guard  Guard
}

// lower makes the Plan of a graph, given the place of each of its whole buffers among those that were recorded.
func (p *Planner) lower(g *ir.Graph, numbers map[*ir.Buffer]int, solution *sizes.Solution) (*Plan, error) {
	if err := g.Sort(); err != nil {
		return nil, err
	}
	made := &Plan{
		Conditions: Conditions{
			Device: p.in.Device.Name, Platform: p.in.Device.Platform, Slots: make([]int64, p.in.Slots),
			Memory: lo.Map(p.given, func(b Buffer, _ int) int64 { return b.Bytes }),
		},
		Buffers: slices.Clone(p.given), Steps: make([]Step, 0, len(g.Nodes)),
	}
	l := &lowering{
		Planner: p, plan: made, solution: solution, numbers: maps.Clone(numbers), variants: map[Variant]int{},
		generated: map[generation]codegen.Program{}, programs: map[codegen.Program]int{}, unknown: map[*ir.Kernel]bool{},
	}
	l.follow(g)
	l.addScratch(g)
	if err := l.addSteps(g); err != nil {
		return nil, err
	}
	made.assignMemory()
	if err := made.Verify(); err != nil {
		return nil, fmt.Errorf("fusec has a fault: its plan is not valid: %w", err)
	}
	return made, nil
}

func (l *lowering) addSteps(g *ir.Graph) (err error) {
	l.within, err = nesting.Find(g)
	if err != nil {
		return fault.AsInvalid(err)
	}
	nodes, stages := arrange(g, l.within)
	guards := l.findGuards(nodes)
	places := make(map[*ir.Node]int, len(nodes))
	for _, n := range nodes {
		s := Step{Kind: kindOf(n), Label: n.Label, Commands: n.Commands, Stage: stages[n]}
		for _, m := range n.After {
			s.After = append(s.After, places[m])
		}
		if l.within[n] != nil {
			s.After = lo.Union(s.After, []int{len(l.plan.Steps) - 1})
		} else if n.Works() {
			s.Queue = int(n.Queue)
		}
		if n.Control != nil {
			err = l.addControl(s, n, guards[n])
		} else {
			err = l.add(s, n, guards[n])
		}
		if err != nil {
			return err
		}
		places[n] = len(l.plan.Steps) - 1
	}
	return nil
}

func (l *lowering) add(s Step, n *ir.Node, guard guarding) error {
	err := l.fill(&s, n, guard)
	l.plan.Steps = append(l.plan.Steps, s)
	if s.Kind.Launches() {
		l.plan.Report.Launches++
	}
	return err
}

// addScratch numbers the buffers that the passes have added.
func (l *lowering) addScratch(g *ir.Graph) {
	for _, b := range g.Buffers {
		if b.Temporary {
			l.addTransient(b)
		}
	}
}

func (l *lowering) addTransient(b *ir.Buffer) {
	l.numbers[b] = len(l.plan.Buffers)
	l.plan.Buffers = append(l.plan.Buffers, Buffer{Name: b.Name, Bytes: b.Size, Internal: true, Traits: Traits{Lifetime: Transient}})
}

var stepKinds = map[ir.Kind]Kind{
	ir.KernelNode: Kernel, ir.CopyNode: Copy, ir.FillNode: Fill, ir.HostNode: Host, ir.WaitNode: Wait, ir.SignalNode: Signal,
	ir.WhileNode: While, ir.IfNode: If, ir.ElseNode: Else, ir.EndNode: End,
}

func kindOf(n *ir.Node) Kind {
	kind, ok := stepKinds[n.Kind]
	if !ok || kind.Launches() && !n.Launches() {
		return Join
	}
	return kind
}

// fill gives a step the code and the arguments of its node.
func (l *lowering) fill(s *Step, n *ir.Node, guard guarding) (err error) {
	recorded := n
	switch {
	case s.Kind == Join:
		return nil
	case s.Kind == Fill && (guard.args == nil || len(n.Args[1].Bytes) > largestPattern):
		n = oddFill(n)
	case s.Kind.Launches() && s.Kind != Kernel && guard.args != nil:
		n = abi.Transfer(n)
	}
	s.Extent = l.extentOf(recorded, n)
	args := lo.Map(n.Args, func(a ir.Arg, _ int) ir.Arg { return inWhole(a) })
	if n.Control == nil {
		s.Size = n.Size
	}
	if n.Kernel != nil {
		args, err = l.launch(s, n, args, guard.Guard)
		if err != nil {
			return err
		}
	}
	args = append(args, guard.args...)
	s.Args = make([]Arg, len(args))
	for i, a := range args {
		s.Args[i], err = l.argument(a)
		if err != nil {
			return fmt.Errorf("fusec has a fault: %s: %w", n.Label, err)
		}
	}
	return nil
}

// inWhole returns an argument that points into a whole buffer, and not a part of one.
func inWhole(a ir.Arg) ir.Arg {
	if b := a.Buffer; b != nil && b.Parent != nil {
		a.Buffer, a.Offset = b.Parent, b.Start+a.Offset
	}
	return a
}

func (l *lowering) argument(a ir.Arg) (Arg, error) {
	switch {
	case a.Buffer != nil:
		number, ok := l.numbers[a.Buffer]
		if !ok {
			return Arg{}, fmt.Errorf("the buffer %s was not recorded, and so has no memory", a.Buffer.Name)
		}
		l.plan.Buffers[number].Used = true
		return Arg{Kind: BufferArg, Buffer: number, Offset: a.Offset}, nil
	case a.Slot > l.in.Slots && l.solution != nil:
		return Arg{Kind: SizeArg, Slot: a.Slot - l.in.Slots, Size: int64(len(a.Bytes))}, nil
	case a.Slot < 0 || a.Slot > l.in.Slots:
		return Arg{}, fmt.Errorf("there is no slot %d", a.Slot)
	case a.Slot != 0:
		l.plan.Conditions.Slots[a.Slot-1] = int64(len(a.Bytes))
		return Arg{Kind: SlotArg, Slot: a.Slot}, nil
	case len(a.Bytes) > 0:
		return Arg{Kind: ValueArg, Value: a.Bytes}, nil
	case a.Size > 0:
		return Arg{Kind: LocalArg, Size: a.Size}, nil
	}
	return Arg{Kind: NullArg}, nil
}

// launch decides what code a kernel node runs, and returns the arguments that this takes.
func (l *lowering) launch(s *Step, n *ir.Node, args []ir.Arg, guard Guard) ([]ir.Arg, error) {
	k := n.Kernel
	if _, ok := l.unknown[k]; !ok {
		l.unknown[k] = k.Opaque != "" || traits.MayAccessUnknownMemory(k)
	}
	s.Kind, s.Range, s.UnknownMemory = Kernel, Range(n.Range), l.unknown[k]
	if source := l.in.Programs[k.Program]; source != nil {
		call, err := l.call(source, k, args, guard)
		switch {
		case err != nil:
			return nil, err
		case call != nil:
			s.Kernel, s.Program = call.Kernel, l.variant(source, Variant{k.Program, call.Unit, call.Text, l.strictness[k.Program]})
			return call.Args, nil
		case k.Opaque != "":
			return nil, fault.Invalid("%s cannot take a pointer with an offset, or a loaded scalar: it may have local variables or attributes, "+
				"it is called or declared too, or a macro or an included file defines it, and fusec cannot read it (%s)", n.Label, k.Opaque)
		}
	}
	if !n.Range.Uniform() {
		return nil, fault.Invalid("%s cannot take a pointer with an offset, or a loaded scalar, and smaller last work-groups: "+
			"it has local variables, and a macro or an included file defines it", n.Label)
	}
	k, args = wrapGenerated(k, args)
	s.Kernel, s.Program = l.generate(generation{k, n.Range.Local, guard})
	return args, nil
}

const unoptimized = " -cl-opt-disable"

// variant returns the number of a user's program.
func (l *lowering) variant(source Source, v Variant) int {
	if l.opts.Unoptimized {
		v.Added.Options += unoptimized
	}
	if _, ok := l.variants[v]; !ok {
		l.variants[v] = len(l.plan.Programs)
		l.plan.Programs = append(l.plan.Programs, source.Variant(v))
	}
	return l.variants[v]
}

// generate returns the name of a generated kernel, and the number of its program.
func (l *lowering) generate(g generation) (string, int) {
	code, ok := l.generated[g]
	if !ok {
		code = codegen.Generate(g.kernel, codegen.Options{Target: l.in.Device.Target, Strict: l.opts.Strict, Local: g.local})
		code.Source = g.guard.insert(code.Source, code.Name, len(g.kernel.Params) > 0)
		if l.opts.Unoptimized {
			code.Options += unoptimized
		}
		l.generated[g] = code
	}
	if _, ok := l.programs[code]; !ok {
		l.programs[code] = len(l.plan.Programs)
		l.plan.Programs = append(l.plan.Programs, Program{Source: code.Source, Options: code.Options})
	}
	return code.Name, l.programs[code]
}

// Listing returns the generated OpenCL C, with a comment on each launch.
func (p *Plan) Listing() string {
	var b strings.Builder
	listed := make([]bool, len(p.Programs))
	for _, s := range p.Steps {
		label := strings.Join(strings.Fields(s.Label), " ")
		if s.Kind.Opens() || s.Kind == Else || s.Kind == End {
			fmt.Fprintf(&b, "// %s\n", label)
		}
		if !s.Kind.Launches() {
			continue
		}
		if s.Queue > 0 {
			label += fmt.Sprint(", on queue ", s.Queue)
		}
		fmt.Fprintf(&b, "// %s: ", label)
		switch {
		case s.Kind != Kernel:
			fmt.Fprintf(&b, "%d bytes, by the driver\n", s.Size)
		case !p.Programs[s.Program].Generated():
			b.WriteString("from its own source\n")
		default:
			fmt.Fprintf(&b, "%s, global %v, local %v\n", s.Kernel, s.Range.Global[:s.Range.Dims], s.Range.Local[:s.Range.Dims])
			if !listed[s.Program] {
				b.WriteString(p.Programs[s.Program].Source + "\n")
			}
			listed[s.Program] = true
		}
	}
	return b.String()
}
