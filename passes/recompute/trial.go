package recompute

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// storeLimit bounds the stores of a kernel with its producers in it.
const storeLimit = 32

// A trial is a consumer with some of its producers taken into it. The list is not changed until it is committed.
type trial struct {
	*list
	at   int
	node *ir.Node
	// taken has, for the place of each such producer, what of it was still needed and is now part of node.
	taken map[int]*ir.Node
	// others has the other consumers, by place, that compute the same producer again.
	others map[int]*ir.Node
}

func (l *list) newTrial(at int) *trial {
	return &trial{list: l, at: at, node: l.nodes[at], taken: map[int]*ir.Node{}}
}

var nothing = &ir.Node{Kind: ir.EmptyNode}

// now returns the node that would be at a place.
func (t *trial) now(place int) *ir.Node {
	switch {
	case place == t.at:
		return t.node
	case t.taken[place] != nil:
		return nothing
	}
	return cmp.Or(t.others[place], t.nodes[place])
}

// next returns the last place before another whose node writes a buffer that the trial reads, or -1.
func (t *trial) next(before int) int {
	last := -1
	loads := producerOf(t.node, t.Context).loads
	for i, p := range t.node.Kernel.Params {
		if writers := between(t.writers[t.node.Args[i].Buffer], 0, before); loads[p.Mem] != nil && len(writers) > 0 {
			last = max(last, writers[len(writers)-1])
		}
	}
	return last
}

// take returns the trial with the producer at a place in it. Both results are nil if it reads nothing of that.
func (t *trial) take(place int) (*trial, *remark.Reason) {
	from := t.nodes[place]
	if !t.suits(from) {
		return nil, nil
	}
	node, no := t.inlined(place)
	if node == nil {
		return nil, no
	}
	u := &trial{list: t.list, at: t.at, node: node, taken: maps.Clone(t.taken)}
	rest := u.rest(place)
	u.taken[place] = rest
	if rest != nothing {
		u.node = nil
		if t.movable(rest, place) {
			u.node = t.Pair(rest, node)
		}
		if u.node == nil {
			return nil, t.stillNeeded(rest, place)
		}
	}
	if producerOf(u.node, t.Context).large {
		return nil, tooLarge
	}
	return u, nil
}

// suits reports whether a producer's code can be part of the trial's. If not, the fuser has said why.
func (t *trial) suits(from *ir.Node) bool {
	return t.mixes(from) && !producerOf(from, t.Context).large && !producerOf(t.node, t.Context).large
}

// mixes is suits for code of any size.
func (t *trial) mixes(from *ir.Node) bool {
	if !pass.Specialized(from) || from.Kernel.Math != t.node.Kernel.Math && pass.HasMath(from) && pass.HasMath(t.node) {
		return false
	}
	return t.SubGroupsOf(from.Kernel).Suits(t.SubGroupsOf(t.node.Kernel))
}

var tooLarge = remark.RecomputeSize.With(cost.RecomputedCode, storeLimit)

// stillNeeded says why the rest of the producer at a place is in the way, and what would remove it.
func (t *trial) stillNeeded(rest *ir.Node, place int) *remark.Reason {
	onlyResults := true
	for _, x := range t.Accesses(rest) {
		if !x.Writes() || x.Space() != ir.Global {
			continue
		}
		b := abi.BufferOf(rest, x.Mem)
		othersUse := slices.ContainsFunc(t.users[b], func(user int) bool { return user != place && user != t.at })
		onlyResults = onlyResults && x.Op == ir.OpStore && !x.Volatile && !b.Internal && !b.Exposed && !othersUse
	}
	return remark.StillNeeded.With().Given(remark.OnlyResults, onlyResults)
}

// wanted returns the loads of the trial that can see only what the producer at a place, or one before it, stored.
// The string is equal for equal answers.
func (t *trial) wanted(place int, p *producer) (map[*ir.Value][]*access.Access, string) {
	wanted, key := map[*ir.Value][]*access.Access{}, []byte{}
	own := producerOf(t.node, t.Context)
	for i, param := range t.node.Kernel.Params {
		stores, b := p.stores[t.original(param.Mem)], t.node.Args[i].Buffer
		if stores == nil {
			continue
		}
		others := between(t.writers[b], place+1, t.asOf(param.Mem))
		for j, x := range own.loads[param.Mem] {
			hidden := func(other int) bool { return t.meets(cmp.Or(t.taken[other], t.nodes[other]), true, b, x) }
			if x.Op == ir.OpLoad && !x.Volatile && x.Type.Lanes() == 1 && !follows(x, own.stores[x.Mem], own.order, t.Context) && !slices.ContainsFunc(others, hidden) {
				wanted[x.Value], key = stores, binary.AppendVarint(binary.AppendVarint(key, int64(i)), int64(j))
			}
		}
	}
	return wanted, string(key)
}

// inlined returns the trial's node with the code of the producer at a place for the loads of what that stored.
func (t *trial) inlined(place int) (*ir.Node, *remark.Reason) {
	from := t.nodes[place]
	in := &inliner{Context: t.Context, producer: producerOf(from, t.Context), renamed: map[*ir.Memory]*ir.Memory{}}
	var key string
	in.wanted, key = t.wanted(place, in.producer)
	if len(in.wanted) == 0 {
		return nil, nil
	}
	var both abi.Signature
	for i, p := range t.node.Kernel.Params {
		both.Give(p.Mem, t.node.Args[i])
	}
	for i, p := range from.Kernel.Params {
		m, a := p.Mem, from.Args[i]
		if a.Buffer != nil && len(between(t.writers[a.Buffer], place, t.at+1)) > 0 {
			m = t.name(past{m, t.at - place})
		}
		in.renamed[p.Mem] = both.Adopt(&t.Spares, m, a)
		key += fmt.Sprintf(" %p", in.renamed[p.Mem])
	}
	n := &ir.Node{Kernel: &ir.Kernel{Params: both.Params}, Range: t.node.Range, Args: both.Args}
	type question struct {
		consumer, producer *ir.Kernel
		extents            [2]ir.Range
		rest               string
	}
	type answer struct {
		kernel *ir.Kernel
		stuck  *access.Access
		large  bool
	}
	got := pass.Once(t.Context, question{t.node.Kernel, from.Kernel, [2]ir.Range{n.Range, from.Range}, key}, func() answer {
		k := in.inline(t.node.Kernel, n.Range)
		if k == nil || in.stuck != nil || !in.replaced {
			return answer{stuck: in.stuck, large: k == nil}
		}
		return answer{kernel: t.declared(k, both.Params, t.node, from)}
	})
	switch {
	case got.stuck != nil:
		return nil, remark.NotInvertible.With(abi.BufferOf(from, got.stuck.Mem), remark.At(from, got.stuck.Value))
	case got.large:
		return nil, tooLarge
	case got.kernel == nil:
		return nil, nil
	}
	abi.Become(n, got.kernel)
	return n, nil
}

// declared completes a host's kernel that has taken in a guest's code: it gets the parameters of both, and what either needs of the driver.
func (t *trial) declared(k *ir.Kernel, params []ir.Param, host, guest *ir.Node) *ir.Kernel {
	k.Params, k.Std = params, max(k.Std, guest.Kernel.Std)
	if pass.HasMath(guest) {
		k.Math = guest.Kernel.Math
	}
	k.Attributes = t.SubGroupsOf(host.Kernel).With(t.SubGroupsOf(guest.Kernel)).Attributes
	return abi.Trimmed(k)
}

// rest returns the producer at a place without the stores that nothing needs any more.
func (t *trial) rest(place int) *ir.Node {
	from := t.nodes[place]
	p, dead, key := producerOf(from, t.Context), map[*ir.Value]bool{}, []byte{}
	for i, x := range t.Accesses(from) {
		if x.Writes() && x.Space() == ir.Global && !p.reread[x] && t.dead(x, abi.BufferOf(from, x.Mem), place) {
			dead[x.Value], key = true, fmt.Append(key, i, " ")
		}
	}
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
		dead   string
	}
	k := pass.Once(t.Context, question{from.Kernel, from.Range, string(key)}, func() *ir.Kernel {
		return abi.Trimmed(ssa.Without(from.Kernel, func(v *ir.Value) bool { return dead[v] }))
	})
	rest := *from
	abi.Become(&rest, k)
	if len(producerOf(&rest, t.Context).stores) == 0 {
		return nothing
	}
	return &rest
}
