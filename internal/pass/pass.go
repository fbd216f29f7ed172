// Package pass is the context that the driver hands to a pass: the device and the options, the budget, the answers
// that earlier passes found, and the way to visit launches and report on them.
package pass

import (
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/budget"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A Context is the state of one run.
type Context struct {
	Target ir.Target
	// Always has passes do what is legal and fits, whether or not it pays.
	Always bool
	// Fusions is the number of fusions that may still be made; a negative number is no limit.
	Fusions int
	// Choices has a Choice for each command, and Choice is the one in force; see [Context.Choose].
	Choices Choices
	Choice  Choice
	// AllowOutOfBounds leaves a command that reaches outside its memory to its own source.
	AllowOutOfBounds bool
	// Scratch is the bytes of the buffers that passes have added, which they keep within ScratchLimit.
	Scratch, ScratchLimit int64

	// Sizes is nil, unless the plan is for a range of sizes.
	Sizes *sizes.Class

	Services

	Prover access.Prover
	Spares abi.Spares
	// Budget pays for the questions that are asked of the kernels that Analyze is given.
	Budget budget.Budget
	// Unchecked holds the buffers whose Scope is not relied on, since the budget ran out in checking it.
	Unchecked map[*ir.Buffer]bool
	// Log takes the remarks.
	remark.Log
	// Kept holds the internal buffers that stay in device memory.
	Kept map[*ir.Buffer]bool
	// Traffic is the bytes that the graph reads of buffers that are not internal, plus those that it writes.
	Traffic int64

	// Streamed holds the nodes that the stream pass has made, with the bytes that each moves. They are Alone until it
	// releases them, so that no pass spends time on their code.
	Streamed map[*ir.Node][]Moved

	twins      [][2]*ir.Buffer
	answers    map[any]any
	brief      *[]launch // see Briefly
	staleEdges bool
}

// Moved is the bytes of a buffer that a launch reads and writes.
type Moved struct {
	Buffer        *ir.Buffer
	Read, Written int64
	// Dead is set if nothing needs what the buffer holds when the launch starts, neither that nor a later one.
	Dead bool
}

// Fork returns a context with the same options, for a trial whose findings are then dropped.
func (c *Context) Fork() *Context {
	return &Context{
		Target: c.Target, Always: c.Always, Fusions: c.Fusions, Choices: c.Choices, Choice: c.Choice, AllowOutOfBounds: c.AllowOutOfBounds, ScratchLimit: c.ScratchLimit,
		Sizes: c.Sizes, Unchecked: c.Unchecked, Kept: map[*ir.Buffer]bool{},
	}
}

// AddScratch gives a graph a buffer of some bytes, in which another's contents can be during a run.
func (c *Context) AddScratch(g *ir.Graph, twinOf *ir.Buffer, bytes int64) *ir.Buffer {
	b := &ir.Buffer{Name: twinOf.Name + "'", Size: bytes, Internal: true, NoInit: true, Temporary: true}
	g.Buffers, c.Scratch = append(g.Buffers, b), c.Scratch+bytes
	c.twins = append(c.twins, [2]*ir.Buffer{twinOf, b})
	return b
}

// Flips returns the bytes of the twins that a node is given along with their buffers.
func (c *Context) Flips(n *ir.Node) (bytes int64) {
	given := func(b *ir.Buffer) bool {
		return slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Buffer == b })
	}
	for _, pair := range c.twins {
		if given(pair[0]) && given(pair[1]) {
			bytes += pair[1].Size
		}
	}
	return bytes
}

// RetractJoined takes back what was said of commands that now share a launch.
func (c *Context) RetractJoined(g *ir.Graph) {
	nodeOf := map[int]*ir.Node{}
	for _, n := range g.Nodes {
		for _, command := range n.Commands {
			nodeOf[command] = n
		}
	}
	c.Retract(func(r ir.Remark) bool {
		apart := func(command int) bool { return nodeOf[command] != nodeOf[r.Commands[0]] }
		return len(r.Commands) > 1 && !r.Warning && !slices.ContainsFunc(r.Commands, apart)
	})
}

type launch struct {
	kernel *ir.Kernel
	extent ir.Range
}

// Analyze returns the one analysis of a kernel over a range.
func (c *Context) Analyze(k *ir.Kernel, r ir.Range) *access.Analysis {
	return Once(c, launch{k, r}, func() *access.Analysis {
		a, values, accesses := access.Analyze(k, r), 0, 0
		for v := range ir.Walk(k.Body) {
			values++
			if v.Op.IsAccess() {
				accesses++
			}
		}
		c.Budget.Count(values)
		if c.brief != nil {
			*c.brief = append(*c.brief, launch{k, r})
		}
		a.Space.Account = c.Budget.Open(k.Name, accesses)
		return a
	})
}

// Analyzed is Analyze, or nil if that would be new work.
func (c *Context) Analyzed(k *ir.Kernel, r ir.Range) *access.Analysis {
	a, _ := c.answers[launch{k, r}].(*access.Analysis)
	return a
}

// Once returns the answer to a question, which it works out only the first time that it is asked. Each kind of
// question has a type of its own. Since a loop of commands shares its kernels, it then costs as one trip does.
func Once[Q comparable, A any](c *Context, question Q, answer func() A) A {
	if known, ok := c.answers[question]; ok {
		return known.(A)
	}
	found := answer()
	if c.answers == nil {
		c.answers = map[any]any{}
	}
	c.answers[question] = found
	return found
}

// Forget drops all answers but the analyses of the graph's launches. Most are about kernels that a pass tried and
// did not keep.
func (c *Context) Forget(g *ir.Graph) {
	kept := map[any]any{}
	for _, n := range g.Nodes {
		key := launch{n.Kernel, n.Range}
		if a, ok := c.answers[key]; ok {
			kept[key] = a
		}
	}
	c.answers, c.Spares = kept, abi.Spares{}
}

// Briefly calls f, and then drops the analyses that it has asked for of other kernels than one: those of its own trials.
func (c *Context) Briefly(kept *ir.Kernel, f func()) {
	outer := c.brief
	c.brief = &[]launch{}
	f()
	for _, key := range *c.brief {
		if key.kernel != kept {
			delete(c.answers, key)
		}
	}
	c.brief = outer
}

// Accesses returns the accesses of a specialized node.
func (c *Context) Accesses(n *ir.Node) []*access.Access {
	return c.Analyze(n.Kernel, n.Range).Accesses()
}

// SubGroupsOf returns what a specialized kernel asks of its sub-groups.
func (c *Context) SubGroupsOf(k *ir.Kernel) traits.SubGroups {
	type question struct{ kernel *ir.Kernel }
	return Once(c, question{k}, func() traits.SubGroups { return traits.SubGroupsOf(k) })
}

// Specialized reports whether a node is in the form that the specialize pass gives: a kernel with no
// scalar parameters and no offset, with one parameter for each buffer, whose Memory is the same in
// every node. A value with a Slot is likewise a Memory, in the Constant space. Its range has a local size only if the kernel is cooperative, or a pass needed one.
func Specialized(n *ir.Node) bool { return n.Kind == ir.KernelNode && !n.Alone }

// Scoped reports whether a node has a buffer with a scope. That is a promise about the work-items as they were recorded, so they
// must keep their work.
func Scoped(n *ir.Node) bool {
	return slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Buffer != nil && a.Buffer.Scope != ir.ScopeNone })
}

// Nodes returns the specialized nodes of a graph.
func Nodes(g *ir.Graph) []*ir.Node {
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(n *ir.Node) bool { return !Specialized(n) })
}

// Rewrite replaces the kernel of each specialized node. It calls f once for nodes that launch the same
// kernel over the same range, and f may change the range too. If f reports a gain, it commits
// the nodes; see [Commit].
func Rewrite(g *ir.Graph, f func(n *ir.Node) (gain bool)) {
	type outcome struct {
		node *ir.Node
		gain bool
	}
	done := map[launch]outcome{}
	for _, n := range Nodes(g) {
		key := launch{n.Kernel, n.Range}
		first, ok := done[key]
		if !ok {
			first = outcome{n, f(n)}
			done[key] = first
		}
		if ok && first.node.Kernel != n.Kernel {
			abi.Become(n, first.node.Kernel)
			n.Args = slices.Clone(n.Args) // which equal launches may share
			for i, a := range first.node.Args {
				if a.Slot != abi.Varies {
					n.Args[i] = a
				}
			}
		}
		n.Range = first.node.Range
		if first.gain {
			Commit(n)
		}
	}
}

// HasMath reports whether a specialized node's floating-point options count. Those of copies and fills do not.
func HasMath(n *ir.Node) bool {
	if Tentative(n) {
		return RecordedKernel(n) != nil
	}
	return n.Kernel.Math != "" || n.Kernel.Any(func(v *ir.Value) bool { return v.Type.Elem().IsFloat() })
}
