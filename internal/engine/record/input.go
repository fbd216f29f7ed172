package record

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/ir"
)

// Input returns a prepared version as planning takes it. Its buffers are in the order of Memory, and its nodes in that of Items.
func (v *Version) Input() plan.Input { return v.input(false) }

func (v *Version) input(forRange bool) plan.Input {
	in := plan.Input{Device: exec.Describe(v.device.Info()), Programs: map[int]plan.Source{}, Slots: len(v.slots), Added: len(v.asides), IDs: v.ids}
	var all []*ir.Buffer
	buffers := map[*exec.Allocation]*ir.Buffer{}
	for i, a := range v.Memory {
		b, life := new(*a.Buffer), v.lifetimeOf(a)
		b.Size, _ = v.bytesOf(a) // Resize has checked it
		b.Scratch, b.Exposed = v.scratch[a], v.exposed[i]
		if life == plan.Transient || slices.Contains(b.Scratch, [2]int64{0, b.Size}) {
			b.Internal, b.NoInit = true, b.NoInit || life == plan.Transient
		}
		if b.Exposed || b.Internal {
			b.Internal, b.Scratch = !b.Exposed, nil
		}
		buffers[a], all = b, append(all, b)
		in.Traits = append(in.Traits, plan.Traits{Lifetime: life, Mappable: a.Mappable})
	}
	for id, p := range v.Programs() {
		if p.Variables == nil { // or it runs only from generated code
			in.Programs[id] = p
		}
	}
	in.Graph = func() *ir.Graph {
		return &ir.Graph{Buffers: slices.Clone(all), Nodes: v.irNodes(all, buffers, forRange)}
	}
	return in
}

// Programs returns the programs of the version's kernels, by their IDs.
func (v *Version) Programs() map[int]*program.Program {
	all := map[int]*program.Program{}
	for _, it := range v.Items {
		if it.Kernel != nil {
			all[it.Kernel.Program.ID] = it.Kernel.Program
		}
	}
	return all
}

func (v *Version) lifetimeOf(a *exec.Allocation) plan.Lifetime {
	switch l := v.lifetime[a]; {
	case v.asides[a] || a.Follows != nil || l != nil && l.free >= 0:
		return plan.Transient
	case l == nil:
		return plan.Lasting
	case l.alloc >= 0:
		return plan.Made
	}
	return plan.Borrowed
}

// irNodes returns a node for each item. Those of one command share their label and their arguments.
func (v *Version) irNodes(all []*ir.Buffer, buffers map[*exec.Allocation]*ir.Buffer, forRange bool) []*ir.Node {
	nodes, made, labels := make([]*ir.Node, len(v.Items)), map[Shared]*ir.Node{}, map[[2]string]string{}
	for i, it := range v.Items {
		n, name := new(it.Node), [2]string{it.What, it.Where}
		if labels[name] == "" {
			labels[name] = it.Label()
		}
		nodes[i], n.Label, n.Commands = n, labels[name], []int{i}
		if now, sized := v.extents[i]; sized {
			n.Range, n.Size = now.Range, now.bytes
		}
		if like := made[it.Shared]; like != nil {
			n.Args = like.Args
			continue
		}
		made[it.Shared], n.Args = n, make([]ir.Arg, len(n.Args))
		for j := range n.Args {
			arg, a := v.argument(it, j, forRange)
			n.Args[j], n.Args[j].Buffer = arg, buffers[a]
		}
		for j := 0; it.Undeclared && j < len(all); j++ {
			n.Args = append(n.Args, ir.Arg{Kind: ir.PointerArg, Buffer: all[j]})
		}
		for _, a := range v.outlasting(n.Control) {
			n.Args = append(n.Args, ir.Arg{Kind: ir.PointerArg, Buffer: buffers[a]})
		}
	}
	for i, it := range v.Items {
		nodes[i].After = lo.Map(it.After, func(j, _ int) *ir.Node { return nodes[j] })
	}
	return nodes
}

// ids returns the IDs of the nodes that some items do the work of.
func (v *Version) ids(items []int) []int {
	return lo.Uniq(lo.FilterMap(items, func(i, _ int) (int, bool) {
		if i < 0 || i >= len(v.Items) { // a hook's
			return 0, false
		}
		return v.Items[i].ID, true
	}))
}

// Portable fails for a version that needs more than a device and buffers.
func (v *Version) Portable() error {
	for _, it := range v.Items {
		switch {
		case it.Node.Kind.External() && !it.Node.Kind.Controls():
			return it.Fault(fault.Invalid("a bundle cannot hold a host task or an event"))
		case it.Kernel != nil && slices.ContainsFunc(it.Kernel.Params, program.Param.IsHandle):
			return it.Fault(fault.Invalid("a bundle cannot hold an image or a sampler"))
		}
	}
	if i := slices.Index(v.exposed, true); i >= 0 {
		return fault.Invalid("a bundle cannot hold %s, whose address has been taken", v.Memory[i].Buffer.Name)
	}
	return nil
}
