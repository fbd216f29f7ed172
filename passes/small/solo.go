package small

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A barrier orders the work-items of one work-group as the end of a launch orders all. So launches that are small
// enough, whatever they access, can follow each other in one work-group, whose work-items take turns at each:
//
//	smooth u → t over 64 × 64              for i = id; i < 4096; i += 1024: smooth u → t at i
//	restrict t → f over 32 × 32      ⇒     barrier
//	                                       restrict t → f at id
//
// That gives up all compute units but one, and pays where a launch takes longer than one unit needs for its work.

const (
	// soloCode bounds the operations of one such launch, were each turn of its work-items a copy of the code.
	soloCode = 6000
	// fewLaunches is the length up to which a run is left alone: a program of its own takes longer to build than
	// very many runs save.
	fewLaunches = 3
)

// Solo gives one work-group the runs of small launches that would gain more by that than by any other fusion.
func Solo(g *ir.Graph, ctx *pass.Context) error {
	if ctx.Always { // the other passes then do all that they can
		return nil
	}
	return solo(g, ctx, true)
}

// SoloRest gives one work-group the runs of small launches that the other passes have left.
func SoloRest(g *ir.Graph, ctx *pass.Context) error { return solo(g, ctx, false) }

type soloist struct {
	*pass.Context
	// early is set while other passes may still fuse the launches.
	early bool
	// shared holds the buffers that are used in more than one era.
	shared map[*ir.Buffer]bool
}

func solo(g *ir.Graph, ctx *pass.Context, early bool) error {
	s, changed := soloist{ctx, early, pass.InSeveralEras(g)}, false
	for _, run := range s.runs(g) {
		size := s.groupSize(run)
		for parts := roll(run); len(parts) > 0; {
			count := s.fitting(parts, size)
			changed = s.join(parts[:count], size) || changed
			parts = parts[count:]
		}
	}
	if !changed {
		return nil
	}
	ctx.RetractJoined(g)
	ctx.InvalidateEdges()
	return nil
}

// extra returns how much longer a node's work takes in one work-group than on the whole device.
func (s soloist) extra(n *ir.Node) float64 {
	w := workOf(n, s.Context)
	return cost.InOneGroup(w, s.Target) - cost.Spread(w, s.Target)
}

// runs returns the longest lists of small launches that follow each other in one era.
func (s soloist) runs(g *ir.Graph) (runs [][]*ir.Node) {
	eras, largest := pass.Eras(g), min(s.Target.MaxGroup, s.Target.MaxLocal[0])
	var open []*ir.Node
	var era pass.Era
	var math string
	for at, n := range g.Nodes {
		if n.Kind == ir.EmptyNode {
			continue
		}
		small := pass.Specialized(n) && s.ChoiceOf(n).Depth >= 0 && (n.Range.GroupSize() == 0 || n.Range.Items() <= largest) && s.extra(n) < cost.LaunchShare(s.early)
		hasMath := small && pass.HasMath(n)
		if !small || eras[at] != era || hasMath && n.Kernel.Math != math {
			runs, open, era = append(runs, open), nil, eras[at]
		}
		if small {
			open = append(open, n)
		}
		if hasMath {
			math = n.Kernel.Math
		}
	}
	return slices.DeleteFunc(append(runs, open), func(run []*ir.Node) bool { return len(run) <= fewLaunches })
}

func (s soloist) groupSize(run []*ir.Node) int64 {
	var items, waiting int64
	for _, n := range run {
		if n.Range.GroupSize() > 0 && !s.Resizable(n) {
			return n.Range.GroupSize()
		}
		items = max(items, n.Range.Items())
		if n.Kernel.Any(traits.IsBarrier) {
			waiting = max(waiting, n.Range.Items())
		}
	}
	// A CPU walks through all the work-items between each two barriers, idle or not. So the others take as many turns as still unroll.
	if s.Target.CPU && waiting > 0 {
		items = omega.RoundUp((items+maxUnrolled-1)/maxUnrolled, waiting)
	}
	return cost.SoloGroup(items, s.Target)
}

// fitting returns how many parts go into the next launch. It ends, if it can, where a part like its first comes up
// again, so that the launches of a loop are equal.
func (s soloist) fitting(parts []part, size int64) int {
	code, barriers, launches, again := 0, 0, 0, 0
	for i, p := range parts {
		if p.nodes[0].Kernel == parts[0].nodes[0].Kernel {
			again = i
		}
		for _, n := range p.nodes[:p.period] {
			code += codeOf(n.Kernel, s.Context) * int(min((n.Range.Items()+size-1)/size, maxUnrolled))
			barriers += cost.Barriers(n.Kernel)
		}
		launches += len(p.nodes)
		if code > soloCode || barriers > cost.BarrierLimit(s.Target) || s.Fusions >= 0 && launches > s.Fusions+1 {
			if 2*again < i {
				again = i
			}
			return max(again, 1)
		}
	}
	return len(parts)
}

// maxUnrolled is the most turns of which each becomes a copy of the code.
const maxUnrolled = 32

func codeOf(k *ir.Kernel, ctx *pass.Context) int {
	type question struct{ kernel *ir.Kernel }
	return pass.Once(ctx, question{k}, func() int { return cost.Code(k.Body) })
}

// join makes one launch of some parts, if that pays.
func (s soloist) join(parts []part, size int64) bool {
	nodes := lo.FlatMap(parts, func(p part, _ int) []*ir.Node { return p.nodes })
	last := nodes[len(nodes)-1]
	name, start := last.Kernel.Name, s.Budget.Used
	if len(nodes) <= fewLaunches || s.Fusions >= 0 && len(nodes) > s.Fusions+1 || !s.Budget.MaySearch(name) {
		return false
	}
	defer s.Budget.Searched(name, start)
	launches := len(nodes)
	if s.early {
		launches = s.phases(nodes)
	}
	if cost.Launch+lo.SumBy(nodes, s.extra) >= float64(launches)*cost.LaunchShare(s.early) {
		return false
	}
	members := lo.Map(parts, func(p part, _ int) *ir.Node { return p.node(size, s.Context) })
	if slices.Contains(members, nil) {
		return false
	}
	joined := s.OneGroup(members, size)
	if joined == nil {
		return false
	}
	abi.Become(joined, s.shadowed(joined, nodes))
	last.Kernel, last.Range, last.Args = joined.Kernel, joined.Range, joined.Args
	absorb(last, nodes[:len(nodes)-1], s.Context)
	return true
}

// phases returns how many launches would be left of some, if those were fused whose work-items keep to themselves.
func (s soloist) phases(nodes []*ir.Node) int {
	phases, seen := 1, map[*ir.Memory][]*access.Access{}
	for _, n := range nodes {
		accesses := lo.Filter(s.Accesses(n), func(x *access.Access, _ int) bool { return x.Space() == ir.Global })
		if slices.ContainsFunc(accesses, func(x *access.Access) bool {
			return slices.ContainsFunc(seen[x.Mem], func(y *access.Access) bool { return (x.Writes() || y.Writes()) && s.Prover.Meet(x, y) > access.Group })
		}) {
			phases++
			clear(seen)
		}
		for _, x := range accesses {
			if !slices.ContainsFunc(seen[x.Mem], func(y *access.Access) bool { return x.Writes() == y.Writes() && x.Shape() == y.Shape() }) {
				seen[x.Mem] = append(seen[x.Mem], x)
			}
		}
	}
	return phases
}

// shadowed returns the kernel of a joined launch with shadows for the buffers that it uses most, as far as they fit.
func (s soloist) shadowed(joined *ir.Node, members []*ir.Node) *ir.Kernel {
	type question struct{ kernel *ir.Kernel }
	return pass.Once(s.Context, question{joined.Kernel}, func() *ir.Kernel {
		shadows := s.chooseShadows(joined, members)
		if len(shadows) == 0 {
			return joined.Kernel
		}
		r := ssa.NewRewriter(ssa.New())
		t := team{r.Builder, r.ID(ir.OpLocalID, 0), joined.Range.GroupSize()}
		byMemory := lo.KeyBy(shadows, func(sh *shadow) *ir.Memory { return sh.mem })
		r.Visit = func(v *ir.Value) *ir.Value {
			if sh := byMemory[v.Mem]; sh != nil {
				return sh.redirect(r, v)
			}
			if traits.IsBarrier(v) {
				barrier := r.Draft(v)
				barrier.Int |= ir.FenceLocal
				return r.Emit(barrier)
			}
			return r.Copy(v)
		}
		for _, sh := range shadows {
			if sh.preloaded {
				sh.preload(t, sh.mem)
			}
		}
		t.barrier(ir.FenceLocal | ir.FenceGlobal)
		r.Body(joined.Kernel.Body)
		t.barrier(ir.FenceLocal | ir.FenceGlobal)
		for _, sh := range shadows {
			sh.writeBack(t, nil)
		}
		return simplify.Kernel(ssa.WithBody(joined.Kernel, r.Finish()), joined.Range)
	})
}

func (s soloist) chooseShadows(joined *ir.Node, members []*ir.Node) (chosen []*shadow) {
	var all []*shadow
	worth, fixed := map[*shadow]float64{}, pinned(joined.Kernel)
	for _, p := range joined.Kernel.Params {
		accesses := accessesTo(p.Mem, joined, s.Context)
		stored := slices.IndexFunc(accesses, (*access.Access).Writes)
		if p.Mem.Space != ir.Global || fixed[p.Mem] || stored < 0 {
			continue
		}
		sh := newShadow(accesses)
		var earlier []*access.Access
		for _, n := range members {
			own := accessesTo(p.Mem, n, s.Context)
			loads := lo.CountBy(own, (*access.Access).Reads)
			if earlier != nil {
				worth[sh] += float64(int64(loads)*n.Range.Items()) / float64(sh.local.Size)
			} else if len(own) > 0 {
				earlier, sh.preloaded = own, loads > 0 || !access.Fill(own, sh.bytes)
			}
		}
		// Bytes that it does not store may belong to something that runs beside it.
		if worth[sh] > 0 && (!s.shared[abi.BufferOf(joined, p.Mem)] || access.Fill(accesses, sh.written)) {
			all = append(all, sh)
		}
	}
	slices.SortStableFunc(all, func(a, b *shadow) int { return cmp.Compare(worth[b], worth[a]) })
	room := cost.LocalRoom(s.Target) - traits.OwnBytes(joined.Kernel, ir.Local)
	for _, sh := range all {
		if size := omega.RoundUp(sh.local.Size, max(sh.local.Align, 16)); size <= room {
			chosen, room = append(chosen, sh), room-size
		}
	}
	return chosen
}
