package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// OpenCL cannot skip or repeat a launch on the device's word. So the host enqueues both bodies of a branch, and trips of a loop
// before it knows that they are wanted, and each of their launches starts with a guard (guard.go). A body may change its own
// condition, so the first launch notes which way that went, in a cell that the others test:
//
//	while c { a; b }         a: cell = c ? taken : passed; if (cell != taken) return
//	                         b: if (cell != taken) return
//	if c { a } else { b }    a: likewise
//	                         b: if (cell != passed) return
//
// If the first launch may write the condition, or is long, one that does nothing else goes before it. A branch inside another
// body notes "unreached" where that body is skipped.
//
// The host tests the condition itself, and waits for the device to do so, in unfused graphs, which are the oracle; and for what
// holds a host task, a wait, a kernel that can have no guard, or another loop, since it cannot enqueue past the end of that.

// A cell is an int in a buffer, with the value for which a body runs.
type cell struct {
	buffer     *ir.Buffer
	index, way int32
}

// findGuards decides which bodies are guarded, and returns the guard of each launch in those. The start of a body has one if it
// needs a launch of its own to test the condition. The nodes are arranged.
func (l *lowering) findGuards(nodes []*ir.Node) map[*ir.Node]guarding {
	if l.within == nil || l.opts.Passes.Mode == passes.Never {
		return nil
	}
	l.cells = map[*ir.Node]cell{}
	guards, obstacles := map[*ir.Node]guarding{}, l.obstacles(nodes)
	var untested *ir.Node
	for _, n := range nodes {
		outer, guarded := l.cells[l.within[n]]
		switch {
		case untested != nil && n.Launches() && l.mayTest(n, untested):
			guards[n], untested = guards[untested], nil
			delete(guards, l.within[n])
		case n.Launches() && guarded:
			guards[n], untested = inBody(outer), nil
		case n.Kind == ir.ElseNode && guarded:
			l.cells[n], untested = cell{outer.buffer, outer.index, passed}, nil
		case n.Kind != ir.WhileNode && n.Kind != ir.IfNode:
			untested = lo.Ternary(n.Control == nil, untested, nil)
		case obstacles[n] != nil:
			l.plan.Report.Remarks = append(l.plan.Report.Remarks, remark.HostTests.With().About(n, obstacles[n]))
		case !n.Control.Guarded:
			l.cells[n] = l.newCell(outer.buffer)
			guards[n], untested = opening(inWhole(n.Args[0]), l.cells[n], outer), n
		}
	}
	return guards
}

// obstacles returns, for each loop or branch that can have no guards, a node in it that is the reason.
func (l *lowering) obstacles(nodes []*ir.Node) map[*ir.Node]*ir.Node {
	found := map[*ir.Node]*ir.Node{}
	for _, n := range nodes {
		far := n.Control != nil && len(n.Args) > 0 && inWhole(n.Args[0]).Offset > math.MaxUint32
		if far && n.Kind != ir.EndNode && n.Kind != ir.ElseNode {
			found[n] = n
		}
		if l.within[n] == nil || found[n] == nil && n.Kind != ir.WhileNode && !kindOf(n).MeetsOutside() && l.takesGuard(n) {
			continue
		}
		for at := l.within.Opener(l.within[n]); at != nil && found[at] == nil; at = l.within.Opener(l.within[at]) {
			found[at] = n
		}
	}
	return found
}

// takesGuard reports whether a node can run from generated code, or else from a source with a guard in it.
func (l *lowering) takesGuard(n *ir.Node) bool {
	if n.Kernel == nil || n.Kernel.Opaque == "" && n.Range.Uniform() {
		return true
	}
	source, ok := l.in.Programs[n.Kernel.Program].(Guardable)
	return ok && source.GuardedCall(n.Kernel.Name, lo.Map(n.Args, func(a ir.Arg, _ int) ir.Arg { return inWhole(a) }), inBody(cell{}).Guard) != nil
}

// mayTest reports whether the first launch of a body may also be the one that tests its condition.
func (l *lowering) mayTest(n, start *ir.Node) bool {
	condition := inWhole(start.Args[0]).Buffer
	if l.extentOf(n, n) != nil { // at some sizes it may not be launched
		return false
	}
	if n.Kernel == nil {
		return inWhole(n.Args[0]).Buffer != condition && cost.TestRides(n.Size, l.in.Device.Target)
	}
	if n.Kernel.Opaque != "" || traits.MayAccessUnknownMemory(n.Kernel) {
		return false
	}
	written := traits.Written(n.Kernel)
	for i, a := range n.Args {
		if inWhole(a).Buffer == condition && written[n.Kernel.Params[i].Mem] {
			return false
		}
	}
	return cost.TestRides(n.Range.Items(), l.in.Device.Target)
}

// newCell adds one to a buffer of cells, or to a new one.
func (l *lowering) newCell(b *ir.Buffer) cell {
	if b == nil {
		b = &ir.Buffer{Name: "conditions"}
		l.addTransient(b)
	}
	b.Size += 4
	l.plan.Buffers[l.numbers[b]].Bytes = b.Size
	return cell{b, int32(b.Size/4 - 1), taken}
}

// tester is the kernel of a launch that only tests a condition.
var tester = &ir.Kernel{Name: "test"}

// addControl adds the step that starts, divides or ends a body, and then the launch that tests its condition, if it has a guard.
// A branch whose launches are guarded is none to the host.
func (l *lowering) addControl(s Step, n *ir.Node, guard guarding) error {
	opener := lo.Ternary(s.Kind.Opens(), n, l.within.Opener(l.within[n]))
	own, guarded := l.cells[opener]
	switch {
	case guarded && opener.Kind == ir.IfNode:
		s.Kind = Join
	case s.Kind.Opens():
		s.Size, s.Limit, s.Guarded = n.Args[0].Size, n.Control.Limit, guarded || n.Control.Guarded
	case guarded: // so that nothing else takes the memory of the cells in the rest of a trip
		whole := *n
		whole.Args = append(slices.Clip(n.Args), ir.Arg{Kind: ir.PointerArg, Buffer: own.buffer})
		n = &whole
	}
	if err := l.add(s, n, guarding{}); err != nil || guard.args == nil {
		return err
	}
	test := Step{Kind: Kernel, Label: n.Label, Commands: n.Commands, Stage: s.Stage, After: []int{len(l.plan.Steps) - 1}}
	return l.add(test, &ir.Node{Kernel: tester, Range: ir.Linear(1), Label: n.Label}, guard)
}

// Ends returns the place of the step that ends each body, by that of the step that starts it. An Else does both.
func (p *Plan) Ends() (map[int]int, error) {
	var open []int
	ends := map[int]int{}
	for i := range p.Steps {
		kind := p.Steps[i].Kind
		if kind == Else || kind == End {
			start, ok := lo.Last(open)
			if !ok || kind == Else && p.Steps[start].Kind != If {
				return nil, fmt.Errorf("step %d (%s) is in no loop or branch that it could end", i, p.Steps[i].Label)
			}
			ends[start], open = i, open[:len(open)-1]
		}
		if kind == Else || kind.Opens() {
			open = append(open, i)
		}
	}
	if len(open) > 0 {
		return nil, errors.New("a loop or a branch has no end")
	}
	return ends, nil
}
