// Package specialize folds into each kernel all that its launch fixes: scalars, offsets, sizes, and which
// pointers are into the same buffer. Copies and fills become kernels. The other passes then see one kind
// of node, whose accesses have concrete bounds.
package specialize

import (
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

func alignment(b *ir.Buffer) int64 {
	return (b.Start | cost.BufferAlign) & -(b.Start | cost.BufferAlign)
}

type specializer struct {
	*pass.Context
	memories  map[*ir.Buffer]*ir.Memory
	slots     map[int]*ir.Memory
	marked    map[*ir.Kernel]*ir.Kernel
	templates map[string]*template
	varying   map[parameter]bool
	// sources gives the parameter for which each memory that Varies stands.
	sources     map[*ir.Memory]int
	checkpoints pass.Checkpoints
}

// Run specializes each node that it can, and marks the others Alone. It fails if one certainly uses a null pointer.
func Run(g *ir.Graph, ctx *pass.Context) error {
	s := &specializer{
		ctx, map[*ir.Buffer]*ir.Memory{}, map[int]*ir.Memory{}, map[*ir.Kernel]*ir.Kernel{}, map[string]*template{}, varying(g), map[*ir.Memory]int{},
		pass.Checkpoints{},
	}
	for _, b := range g.Buffers {
		s.memories[b] = &ir.Memory{Name: b.Name, Space: ir.Global, Size: b.Size, Align: alignment(b)}
	}
	s.setWanderersApart(g)
	for _, n := range g.Nodes {
		if n.Works() && !n.Alone {
			if err := s.checkNulls(n); err != nil {
				return err
			}
			s.node(n)
		}
	}
	return nil
}

// Revert rolls back the nodes that no pass has committed, so that they run from their own source.
func Revert(g *ir.Graph, _ *pass.Context) error {
	for _, n := range g.Nodes {
		if err := pass.Rollback(n); err != nil {
			return err
		}
	}
	return nil
}

func (s *specializer) node(n *ir.Node) {
	special := s.instance(n)
	if special == nil {
		n.Alone = true
		return
	}
	s.checkpoints.Checkpoint(n)
	recorded := n.Args
	n.Kind, n.Kernel, n.Range, n.Args = special.Kind, special.Kernel, special.Range, slices.Clip(special.Args)
	n.Size, n.Element = 0, 0
	if slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Slot == abi.Varies }) { // or else equal launches share them
		n.Args = slices.Clone(n.Args)
	}
	for i, a := range n.Args {
		if a.Slot == abi.Varies {
			n.Args[i].Bytes = recorded[s.sources[n.Kernel.Params[i].Mem]].Bytes
		}
	}
}

func (s *specializer) varies(n *ir.Node, i int) bool {
	return n.Args[i].Kind == ir.ValueArg && n.Args[i].Slot == 0 && s.varying[parameter{n.Kernel, i}]
}

// launch returns the specialized form of a node, or nil with a remark.
func (s *specializer) launch(n *ir.Node) *ir.Node {
	recorded := n
	if n.Kind != ir.KernelNode {
		recorded = abi.Transfer(n)
	}
	recorded, extents := s.widest(n, recorded)
	k := recorded.Kernel
	switch {
	case k.Opaque != "":
		s.Remark(remark.Unreadable.With(k.Opaque), n)
		return nil
	case recorded.Range.Items() == 0:
		return &ir.Node{Kind: ir.EmptyNode}
	case !s.keepsAttributes(n, k):
		return nil
	case recorded.Range.GroupSize() == 0 && traits.ObservesGroup(k):
		s.Remark(remark.OpenGroup.With(), n)
		return nil
	case !recorded.Range.Uniform() && traits.ObservesGroup(k):
		s.Remark(remark.NonUniform.With(), n)
		return nil
	}
	special := s.bind(recorded, extents, nil)
	special.Kernel = simplify.Variables(special.Kernel)
	k, special.Range = s.flatten(special)
	if k == nil {
		k = simplify.Kernel(special.Kernel, special.Range)
	}
	switch {
	case traits.Prints(k):
		s.Remark(remark.Prints.With(), n)
		return nil
	case traits.MayAccessUnknownMemory(k):
		s.Remark(remark.StoredPointer.With(), n)
		return nil
	case !traits.Cooperative(k):
		k, special.Range = s.free(k, special.Range)
	}
	if special.Range.Items() == 0 || !k.Any((*ir.Value).HasEffect) {
		return &ir.Node{Kind: ir.EmptyNode}
	}
	special.Kernel = k
	abi.DropUnused(special)
	return special
}

// free drops the local size of a kernel whose work-items are independent, and the items that do nothing.
func (s *specializer) free(k *ir.Kernel, r ir.Range) (*ir.Kernel, ir.Range) {
	before := r
	r.Local = [3]int64{}
	if r != before {
		b := ssa.New()
		ssa.UngroupedIDs(b, ssa.LaunchIDs(b).Global, before.Local).Rewriter(b, nil).Body(k.Body)
		k = ssa.WithBody(k, b.Finish())
	}
	r.Global = traits.ActiveBox(s.Analyze(k, r), k)
	if r.Items() == 0 || r == before {
		return k, r
	}
	return simplify.Kernel(k, r), r
}

// A binding is where a pointer parameter points.
type binding struct {
	mem    *ir.Memory // nil for null, unless the accesses are to be kept
	offset int64
	null   bool
}

type binder struct {
	*ssa.Rewriter
	recorded  *ir.Node
	class     *sizes.Class
	extents   [3]*affine.Form // of the dimensions that follow sizes
	signature abi.Signature
	memories  map[*ir.Buffer]*ir.Memory
	slots     map[int]*ir.Memory
	bindings  map[*ir.Memory]binding
	scalars   map[int64]*ir.Value
}

// bind folds a launch into its kernel. An access through a null pointer goes to that parameter's stand-in, if it has one.
func (s *specializer) bind(n *ir.Node, extents [3]*affine.Form, standIns map[*ir.Memory]*ir.Memory) *ir.Node {
	if s.marked[n.Kernel] == nil {
		s.marked[n.Kernel] = numerics.MarkOperands(n.Kernel, n.Kernel.Math != "" || s.Target.FlushesDenormals)
	}
	k := ssa.WithBody(n.Kernel, nil)
	k.Attributes = attribute.Binding(k.Attributes)
	b := &binder{
		Rewriter: ssa.NewRewriter(ssa.New()), recorded: n, class: s.Sizes, extents: extents,
		memories: s.memories, slots: s.slots, bindings: map[*ir.Memory]binding{}, scalars: map[int64]*ir.Value{},
	}
	for i, p := range n.Kernel.Params {
		if a := n.Args[i]; s.varies(n, i) {
			m := slotMemory(p, a)
			s.sources[m], a.Slot = i, abi.Varies
			b.scalars[int64(i)] = b.read(p.Type, b.pass(m, a), 0)
		} else if a.Kind == ir.NullArg {
			b.bindings[p.Mem] = binding{mem: standIns[p.Mem], null: true}
		} else {
			b.argument(int64(i), p, a)
		}
	}
	b.Visit, b.Guard = b.visit, b.launched()
	b.Body(s.marked[n.Kernel].Body)
	k.Body, k.Params = b.Finish(), b.signature.Params
	special := &ir.Node{Kernel: k, Range: n.Range, Args: b.signature.Args}
	special.Range.Offset = [3]int64{}
	if !n.Range.Uniform() && !traits.ObservesGroup(n.Kernel) {
		special.Range.Local = [3]int64{}
	}
	return special
}

// pass gives the kernel a parameter for a memory, if it has none.
func (b *binder) pass(m *ir.Memory, a ir.Arg) *ir.Memory {
	return b.signature.Give(m, a)
}

func (b *binder) buffer(buffer *ir.Buffer) *ir.Memory {
	return b.pass(b.memories[buffer], ir.Arg{Kind: ir.PointerArg, Buffer: buffer})
}

// read returns the scalar or vector at a byte of a memory.
func (b *binder) read(t ir.Type, m *ir.Memory, at int64) *ir.Value {
	lanes := make([]*ir.Value, t.Lanes())
	for l := range lanes {
		lanes[l] = b.Load(t.Elem(), m, b.Index(at+int64(l)*t.Elem().Size()), nil)
	}
	return b.Op(ir.OpPack, t, lanes...)
}

func (b *binder) argument(i int64, p ir.Param, a ir.Arg) {
	switch {
	case a.Kind == ir.PointerArg:
		b.bindings[p.Mem] = binding{mem: b.buffer(a.Buffer), offset: a.Offset}
	case a.Kind == ir.LocalArg:
		b.bindings[p.Mem] = binding{mem: &ir.Memory{Name: p.Name, Space: ir.Local, Size: max(a.Size, 1), Align: max(p.Mem.Align, cost.WideAlign)}}
	case a.Kind == ir.LoadArg:
		b.scalars[i] = b.read(p.Type, b.buffer(a.Buffer), a.Offset)
	case b.followsSizes(p, a):
		b.scalars[i] = b.Resize(p.Type, simplify.Materialize(b.Builder, b.class.Scalars[a.Slot]), true)
	case a.Slot != 0:
		if b.slots[a.Slot] == nil {
			b.slots[a.Slot] = slotMemory(p, a)
		}
		if m := b.pass(b.slots[a.Slot], a); p.Mem == nil {
			b.scalars[i] = b.read(p.Type, m, 0)
		} else {
			b.structure(p.Mem, m)
		}
	case p.Mem == nil:
		b.scalars[i] = b.Bytes(p.Type, a.Bytes)
	default:
		table := *p.Mem
		table.Space, table.Init = ir.Constant, a.Bytes
		b.structure(p.Mem, &table)
	}
}

func slotMemory(p ir.Param, a ir.Arg) *ir.Memory {
	size := int64(len(a.Bytes))
	return &ir.Memory{Name: p.Name, Space: ir.Constant, Size: size, Align: min(size&-size, cost.BufferAlign)}
}

// structure has a struct passed by value read from a table, or from a private copy if the kernel may change it.
func (b *binder) structure(m, table *ir.Memory) {
	if !b.recorded.Kernel.Any(func(v *ir.Value) bool { return v.Mem == m && v.Op != ir.OpLoad }) {
		b.bindings[m] = binding{mem: table}
		return
	}
	own, word := new(*m), ir.Int(min(m.Align, 8))
	b.bindings[m] = binding{mem: own}
	for at := int64(0); at < m.Size; at += word.Size() {
		b.Store(own, b.Index(at), b.read(word, table, at), nil)
	}
}

func (b *binder) visit(old *ir.Value) *ir.Value {
	if old.Op == ir.OpParam {
		return b.scalars[old.Int]
	}
	if old.Op.IsID() {
		return b.id(old)
	}
	to, ok := b.bindings[old.Mem]
	switch {
	case !ok:
		return b.Copy(old)
	case to.mem == nil, to.null && old.Op == ir.OpAddr: // a kernel that is given null must not use it
		return b.Zero(old.Type)
	}
	return b.Move(old, to.mem, b.Index(to.offset))
}

func (b *binder) id(v *ir.Value) *ir.Value {
	r, d := b.recorded.Range, v.Int
	if size := b.sizedID(v); size != nil {
		return size
	}
	switch v.Op {
	case ir.OpGlobalID:
		return b.With(ir.OpAdd, b.Copy(v), r.Offset[d])
	case ir.OpGlobalSize:
		return b.Index(r.Global[d])
	case ir.OpLocalSize:
		return b.Index(r.Local[d])
	case ir.OpNumGroups:
		return b.Index(omega.RoundUp(r.Global[d], r.Local[d]) / r.Local[d])
	case ir.OpGlobalOffset:
		return b.Index(r.Offset[d])
	case ir.OpWorkDim:
		return b.Index(int64(r.Dims))
	}
	return b.Copy(v)
}
