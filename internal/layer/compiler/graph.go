//go:build linux

package compiler

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

// A draft is a window as a graph.
type draft struct {
	*window
	samples [][]byte
	// buffers has one for each root, and then the outside.
	buffers []*ir.Buffer
	// nodes has one for each command that is work for the device, and numbers has the place of that in the window.
	nodes    []*ir.Node
	numbers  []int
	programs map[int]plan.Source
	// elements has the bytes of what kernels take each root to hold.
	elements map[int]int64
	unpacked map[*program.Kernel]*unpacked

	slots  []span
	slotOf map[string]int
	// pinned are the values that bear on addresses. Other guards are for what was found to stay the same.
	pinned []span
	guards []guard
	// chancy is set if the draft rests on a failure that need not recur.
	chancy bool
}

// A closed kernel is one that can only run as it was given. It has this program, and the outside as one more argument:
// that stands for whatever else it may reach, such as its program's variables, and keeps closed kernels in order. It is also
// given every root that it could reach by an address.
const closedProgram = 1 << 30

type closedSource struct{}

func (closedSource) Code() []*ir.Kernel                                    { return nil }
func (closedSource) BuildsWith(numerics.Strictness) bool                   { return true }
func (closedSource) Takes(context.Context, ir.Target, numerics.Seals) bool { return true }
func (closedSource) Variant(v plan.Variant) plan.Program                   { return plan.Program{Variant: v} }

func (closedSource) Call(kernel string, args []ir.Arg, _ bool) (*plan.Call, error) {
	return &plan.Call{Kernel: kernel, Args: lo.FlatMap(args, func(a ir.Arg, _ int) []ir.Arg { return plan.Apart(a) })}, nil
}

// draw closes the nodes with some numbers, which stray from their memory.
func (s *workshop) draw(ctx context.Context, w *window, samples [][]byte, strays []int) *draft {
	d := &draft{
		window: w, samples: samples, programs: map[int]plan.Source{closedProgram: closedSource{}},
		elements: map[int]int64{}, unpacked: map[*program.Kernel]*unpacked{}, slotOf: map[string]int{}, pinned: []span{},
	}
	for i, r := range w.roots {
		d.buffers = append(d.buffers, &ir.Buffer{Name: rootName(i), Size: r.size, Internal: r.dead || r.marked, Concurrent: r.concurrent})
	}
	d.buffers = append(d.buffers, &ir.Buffer{Name: "the outside", Size: 1})
	programs, failures := make([][]*program.Program, len(w.origins)), make([]error, len(w.origins))
	for i, o := range w.origins {
		programs[i], failures[i] = s.build(ctx, o)
		d.chancy = d.chancy || failures[i] != nil && o.err == nil
	}
	for i, c := range w.commands {
		if !c.launches() {
			continue
		}
		n := &ir.Node{Label: fmt.Sprintf("%s (command %d)", c.name(), i+1), Commands: []int{len(d.nodes)}}
		if c.kind != kernelCommand {
			d.transfer(n, c)
		} else if slices.Contains(strays, len(d.nodes)) {
			d.closedLaunch(n, c, errors.New("it follows a pointer that it loads, or reaches outside its memory"))
		} else if err := d.openLaunch(n, c, programs[c.code.origin], failures[c.code.origin]); err != nil {
			d.closedLaunch(n, c, err)
		}
		d.nodes, d.numbers = append(d.nodes, n), append(d.numbers, i)
	}
	for i, n := range d.nodes {
		if n.Kind == ir.CopyNode {
			n.Element = d.elementOf(w.commands[d.numbers[i]])
		}
	}
	return d
}

// openLaunch makes a node of a launch, or returns why that is closed.
func (d *draft) openLaunch(n *ir.Node, c command, programs []*program.Program, failure error) error {
	if failure != nil {
		return failure
	}
	k, err := d.kernelOf(c, programs)
	switch {
	case err != nil:
		return err
	case k.Program.Module != nil:
		return d.moduleLaunch(n, c, k)
	}
	n.Kind, n.Range, n.Kernel = ir.KernelNode, c.extent, k.Code
	d.programs[k.Program.ID] = k.Program
	for i, a := range c.arguments {
		n.Args = append(n.Args, d.argument(a, k.Params[i], fmt.Sprint(c.code, i)))
	}
	return nil
}

func (d *draft) kernelOf(c command, programs []*program.Program) (*program.Kernel, error) {
	p := lo.FindOrElse(programs, programs[0], func(p *program.Program) bool {
		return slices.ContainsFunc(p.Kernels, func(k *program.Kernel) bool { return k.Code.Name == c.code.name })
	})
	k, err := p.Kernel(c.code.name)
	switch {
	case err != nil:
		return nil, err
	case p.Variables != nil:
		return nil, errors.New("its program has global variables, which are the program's own")
	case k.Code.Opaque != "":
		return nil, errors.New(k.Code.Opaque)
	case k.ObservesGroup && c.extent.Local[0] == 0:
		return nil, errors.New("it depends on its work-groups, and the program leaves their size to the driver")
	case len(k.Params)-len(k.Captures) != len(c.arguments):
		return nil, errors.New("the driver gives it other parameters than fusec does")
	}
	for i, p := range k.Params[:len(c.arguments)] {
		if !d.suits(c.arguments[i], p) {
			return nil, fmt.Errorf("its argument for %s is no plain buffer or value", p)
		}
	}
	return k, nil
}

func (d *draft) suits(a argument, p program.Param) bool {
	switch {
	case p.IsHandle():
		return false
	case p.Space == ir.Local:
		return a.kind == sizeArgument && a.value.Size > 0
	case p.IsPointer():
		return a.kind != valueArgument || len(bytes.Trim(a.value.of(d.values), "\x00")) == 0
	}
	return p.Space == ir.Private && a.kind == valueArgument && int64(a.value.Size) == p.Resolved.Size
}

func (d *draft) pointer(a argument) ir.Arg {
	return ir.Arg{Kind: ir.PointerArg, Buffer: d.buffers[a.root], Offset: a.offset}
}

func (d *draft) closedLaunch(n *ir.Node, c command, why error) {
	n.Kind, n.Range, n.Alone = ir.KernelNode, c.extent, true
	n.Kernel = &ir.Kernel{Name: c.code.name, Program: closedProgram, Opaque: fault.Gist(why)}
	for _, a := range c.arguments {
		if a.kind == memoryArgument {
			n.Args = append(n.Args, d.pointer(a))
		}
	}
	if d.hasAddresses() {
		for i, r := range d.roots {
			if r.shared {
				n.Args = append(n.Args, d.pointer(argument{root: i}))
			}
		}
	}
	n.Args = append(n.Args, d.pointer(argument{root: len(d.roots)}))
}

// argument takes a key that tells the parameter from those of all other kernels.
func (d *draft) argument(a argument, p program.Param, key string) ir.Arg {
	switch {
	case a.kind == memoryArgument:
		if target := p.Resolved.Target; target != nil && target.Name != "" {
			d.elements[a.root] = max(d.elements[a.root], target.Size)
		}
		return d.pointer(a)
	case p.Space == ir.Local:
		return ir.Arg{Kind: ir.LocalArg, Size: int64(a.value.Size)}
	case p.IsPointer():
		if a.kind == valueArgument {
			d.pin(a.value)
		}
		return ir.Arg{Kind: ir.NullArg}
	}
	return d.scalar(a.value, p, key)
}

func (d *draft) transfer(n *ir.Node, c command) {
	n.Size, n.Args = c.size, []ir.Arg{d.pointer(c.arguments[0]), {}}
	if c.kind == copyCommand {
		n.Kind, n.Args[1] = ir.CopyNode, d.pointer(c.arguments[1])
	} else {
		n.Kind, n.Args[1] = ir.FillNode, d.pin(c.arguments[1].value)
	}
}

// elementOf returns the bytes that a work-item is to move, if a copy becomes part of a kernel.
func (d *draft) elementOf(c command) int64 {
	to, from := c.arguments[0], c.arguments[1]
	size := max(d.elements[to.root], d.elements[from.root])
	if size <= 1 {
		size = 4
	}
	for (c.size|to.offset|from.offset)%size != 0 {
		size /= 2
	}
	return size
}

// fix makes a value a constant of the plan.
func (d *draft) fix(value span) ir.Arg {
	d.guards = append(d.guards, guard{Values: value, Constant: value.of(d.values)})
	return ir.Arg{Bytes: value.of(d.values)}
}

func (d *draft) pin(value span) ir.Arg {
	d.pinned = append(d.pinned, value)
	return d.fix(value)
}

// scalar keeps a value an argument if it is a float, since those tend to change, or has been seen to, or is meant to. Other
// launches that have always had the same value for a parameter share a slot, and so still look like the trips of one loop.
func (d *draft) scalar(value span, p program.Param, parameter string) ir.Arg {
	history := lo.Map(d.samples, func(sample []byte, _ int) string { return string(value.of(sample)) })
	isFloat := slices.ContainsFunc(p.Resolved.Fields, func(f frontend.Field) bool { return lo.Contains([]string{"half", "float", "double"}, f.Scalar) })
	switch {
	case p.AffectsAddresses:
		return d.pin(value)
	case !isFloat && !d.updatable && len(lo.Uniq(history)) == 1:
		return d.fix(value)
	}
	key := parameter + " " + strings.Join(history, "")
	if d.updatable { // an update may change one launch, and not its like
		key = fmt.Sprint(value)
	}
	if slot := d.slotOf[key]; slot != 0 {
		d.guards = append(d.guards, guard{Values: value, Others: d.slots[slot-1]})
	} else {
		d.slots = append(d.slots, value)
		d.slotOf[key] = len(d.slots)
	}
	return ir.Arg{Bytes: value.of(d.values), Slot: d.slotOf[key]}
}

// input returns the graph to plan, in which each command waits for the one before it.
func (d *draft) input(device *exec.Device) plan.Input {
	for i := 1; i < len(d.nodes); i++ {
		d.nodes[i].After = d.nodes[i-1 : i : i]
	}
	g := &ir.Graph{Buffers: d.buffers, Nodes: d.nodes}
	return plan.Input{Device: exec.Describe(device.Info()), Graph: g.Clone, Programs: d.programs, Slots: len(d.slots)}
}
