package small

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/internal/twin"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// In a prologue, each store goes to a shadow, and so does each later load of those bytes, the host's too. All else
// that it loads is as it was before the launch, and has a memory of its own if the launch stores to that buffer.

// withPrologue returns a launch in which each of the host's work-groups first does what the one of the stage does,
// or nil. The map gives the memory of which each of its own holds the old contents.
func withPrologue(stage, host *ir.Node, ctx *pass.Context) (*ir.Node, map[*ir.Memory]*ir.Memory) {
	if stage.Kernel.Math != host.Kernel.Math && pass.HasMath(stage) && pass.HasMath(host) ||
		!ctx.SubGroupsOf(stage.Kernel).Suits(ctx.SubGroupsOf(host.Kernel)) {
		return nil, nil
	}
	p := &prologue{Context: ctx, stage: stage, host: host, renamed: map[*ir.Memory]*ir.Memory{}, shadowed: map[*ir.Value]*shadow{}}
	var own abi.Signature
	for i, param := range host.Kernel.Params {
		own.Give(param.Mem, host.Args[i])
	}
	olds := map[*ir.Memory]*ir.Memory{}
	for i, param := range stage.Kernel.Params {
		m, a := param.Mem, stage.Args[i]
		p.renamed[m] = own.Adopt(&ctx.Spares, m, a)
		written := func(u pass.Use) bool { return u.Writes && u.Buffer == a.Buffer }
		if slices.ContainsFunc(ctx.Uses(stage), written) || slices.ContainsFunc(ctx.Uses(host), written) {
			p.renamed[m] = own.Give(twin.Old(m, ctx), a)
			olds[p.renamed[m]] = m
		}
	}
	type question struct {
		stage, host *ir.Kernel
		extent      ir.Range
	}
	k := pass.Once(ctx, question{stage.Kernel, host.Kernel, host.Range}, func() *ir.Kernel { return p.kernel(own.Params) })
	if k == nil {
		return nil, nil
	}
	n := &ir.Node{Kernel: &ir.Kernel{Params: own.Params}, Range: host.Range, Args: own.Args}
	abi.Become(n, k)
	if abi.ParamBytes(n) > ctx.Target.ParamBytes {
		return nil, nil
	}
	return n, olds
}

type prologue struct {
	*pass.Context
	stage, host *ir.Node
	// renamed gives the memory from which the stage loads what no shadow holds.
	renamed  map[*ir.Memory]*ir.Memory
	shadows  []*shadow
	shadowed map[*ir.Value]*shadow
}

func (p *prologue) kernel(params []ir.Param) *ir.Kernel {
	for _, param := range p.stage.Kernel.Params {
		if param.Mem.Space == ir.Global && !p.findShadows(param.Mem) {
			return nil
		}
	}
	stage, host := p.stage.Kernel, p.host.Kernel
	k := ssa.WithBody(host, p.body())
	k.Params, k.Std, k.Attributes = params, max(host.Std, stage.Std), p.SubGroupsOf(host).With(p.SubGroupsOf(stage)).Attributes
	if pass.HasMath(p.stage) {
		k.Math = stage.Math
	}
	if traits.OwnBytes(k, ir.Local) > p.Target.LocalBytes || traits.TableBytes(k) > p.Target.ConstantBytes {
		return nil
	}
	return abi.Trimmed(forward.Kernel(simplify.Kernel(k, p.host.Range), p.host.Range, p.Context))
}

// findShadows makes those of one buffer, and reports false if the host is in their way.
func (p *prologue) findShadows(m *ir.Memory) bool {
	order := traits.TopLevel(p.stage.Kernel)
	own, hosts := accessesTo(m, p.stage, p.Context), accessesTo(m, p.host, p.Context)
	stores := lo.Filter(own, func(x *access.Access, _ int) bool { return x.Writes() })
	if len(stores) == 0 {
		return true
	}
	own = slices.DeleteFunc(own, func(x *access.Access) bool {
		return !slices.ContainsFunc(stores, func(y *access.Access) bool { return order[y.Value] <= order[x.Value] && overlap(x.Hull(), y.Hull()) })
	})
	hulls := lo.Map(slices.Concat(own, hosts), func(x *access.Access, _ int) affine.Interval { return x.Hull() })
	for _, bytes := range twin.Clusters(hulls) {
		within := func(x *access.Access, _ int) bool { return x.Hull().Within(bytes) }
		inStage, inHost := lo.Filter(own, within), lo.Filter(hosts, within)
		if len(inStage) == 0 {
			continue
		}
		// What the host stores there, the first work-group might overwrite.
		if pinned(p.host.Kernel)[m] || slices.ContainsFunc(inHost, (*access.Access).Writes) {
			return false
		}
		s := newShadow(slices.Concat(inStage, inHost))
		s.preloaded = !access.Fill(inStage, bytes) || slices.ContainsFunc(inStage, func(x *access.Access) bool {
			earlier := lo.Filter(inStage, func(y *access.Access, _ int) bool { return order[y.Value] < order[x.Value] })
			return x.Reads() && !access.Fill(earlier, x.Hull())
		})
		p.shadows = append(p.shadows, s)
		for _, x := range slices.Concat(inStage, inHost) {
			p.shadowed[x.Value] = s
		}
	}
	return true
}

func overlap(i, j affine.Interval) bool { return i.Lo <= j.Hi && j.Lo <= i.Hi }

// accessesTo returns the accesses of a node to a memory, but for those that never happen.
func accessesTo(m *ir.Memory, n *ir.Node, ctx *pass.Context) []*access.Access {
	return lo.Filter(ctx.Accesses(n), func(x *access.Access, _ int) bool { return x.Mem == m && reaches(x) })
}

func (p *prologue) body() []*ir.Value {
	b, local := ssa.New(), p.host.Range.Local
	ids := ssa.LaunchIDs(b)
	t := team{b, b.Index(0), p.host.Range.GroupSize()}
	var firstGroup *ir.Value
	for d := 2; d >= 0; d-- {
		t.item, firstGroup = b.Binary(ir.OpAdd, b.With(ir.OpMul, t.item, local[d]), ids.Local[d]), b.And(firstGroup, b.Is(ids.Group[d], 0))
	}
	for _, s := range p.shadows {
		if s.preloaded {
			s.preload(t, p.renamed[s.mem])
			t.barrier(ir.FenceLocal)
		}
	}
	p.addStage(t)
	t.barrier(ir.FenceLocal)
	for _, s := range p.shadows {
		s.writeBack(t, firstGroup)
	}
	p.addHost(b)
	return b.Finish()
}

func (p *prologue) addStage(t team) {
	zero := t.Index(0)
	line := [3]*ir.Value{t.item, zero, zero}
	r := ssa.IDs{Global: line, Local: line, Group: [3]*ir.Value{zero, zero, zero}}.Rewriter(t.Builder, nil)
	withIDs := r.Visit
	r.Visit = func(v *ir.Value) *ir.Value {
		switch {
		case p.shadowed[v] != nil:
			return p.shadowed[v].redirect(r, v)
		case p.renamed[v.Mem] != nil && v.Op == ir.OpStore: // it never happens
			return nil
		case p.renamed[v.Mem] != nil:
			return r.Move(v, p.renamed[v.Mem], zero)
		case traits.IsBarrier(v):
			barrier := r.Draft(v)
			barrier.Int |= ir.FenceLocal
			if v.Name != "" {
				barrier.Name = "first." + v.Name
			}
			return r.Emit(barrier)
		}
		return withIDs(v)
	}
	r.Body(p.stage.Kernel.Body)
}

// addHost loads each scalar once, before any loop of the host.
func (p *prologue) addHost(b *ssa.Builder) {
	r, scalars := ssa.NewRewriter(b), map[*ir.Value]*ir.Value{}
	for _, x := range p.Accesses(p.host) {
		if s := p.shadowed[x.Value]; s != nil && x.Offset.IsConst() && x.Bytes.Within(s.bytes) {
			scalars[x.Value] = b.Load(x.Type, s.local, b.Index(x.Offset.Const-s.shift()), nil)
		}
	}
	r.Visit = func(v *ir.Value) *ir.Value {
		switch {
		case scalars[v] != nil:
			return scalars[v]
		case p.shadowed[v] != nil:
			return p.shadowed[v].redirect(r, v)
		}
		return r.Copy(v)
	}
	r.Body(p.host.Kernel.Body)
}
