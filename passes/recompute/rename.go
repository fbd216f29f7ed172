package recompute

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/twin"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A producer's code reads its inputs as they were when it ran. If a buffer is written again between then and
// the consumer's end, as ping and pong are, those contents get a name of their own. A trial can be launched only
// once each such name is gone, because its loads were recomputed in turn, or because the stores in its way died;
// or if those are the launch's own, and can go to a twin of the buffer.

// A past is the contents of a memory when the node some places before the consumer started.
type past struct {
	mem  *ir.Memory
	back int
}

func (l *list) name(p past) *ir.Memory {
	if l.names[p] == nil {
		l.names[p] = new(*p.mem)
		l.pasts[l.names[p]] = p
	}
	return l.names[p]
}

// original returns the memory of which m is a past, or else m.
func (l *list) original(m *ir.Memory) *ir.Memory { return cmp.Or(l.pasts[m].mem, m) }

// asOf returns the place at whose start the trial sees a memory.
func (t *trial) asOf(m *ir.Memory) int { return t.at - t.pasts[m].back }

// readsAsOf reports whether the trial reads, as they were at a place, bytes that x touches.
func (t *trial) readsAsOf(place int, x *access.Access) bool {
	name := t.names[past{x.Mem, t.at - place}]
	return name != nil && t.meetsAny(x, producerOf(t.node, t.Context).loads[name])
}

// stale returns a refusal if the trial needs contents that are overwritten before it ends. If only its own launch
// overwrites them, it also returns the memories in which that happens: they could alternate with twins.
func (t *trial) stale() (no *remark.Reason, inPlace []*ir.Memory) {
	loads := producerOf(t.node, t.Context).loads
	for i, p := range t.node.Kernel.Params {
		when, b := t.asOf(p.Mem), t.node.Args[i].Buffer
		if when == t.at {
			continue
		}
		spoils := func(n *ir.Node) *remark.Reason {
			x, found := lo.Find(loads[p.Mem], func(x *access.Access) bool { return t.meets(n, true, b, x) })
			if !found {
				return nil
			}
			return remark.InputsOverwritten.With(b, remark.At(t.nodes[when], x.Value))
		}
		for _, place := range between(t.writers[b], when, t.at) {
			if why := spoils(t.now(place)); why != nil {
				return why, nil
			}
		}
		why := spoils(t.node)
		if why == nil {
			continue
		}
		// What an earlier producer stored, and now stores in this launch, is not among the old contents.
		for _, place := range slices.Sorted(maps.Keys(t.taken)) {
			if place < when && spoils(t.taken[place]) != nil {
				return why, nil
			}
		}
		no, inPlace = cmp.Or(no, why), append(inPlace, t.original(p.Mem))
	}
	return no, lo.Uniq(inPlace)
}

// settled returns the trial's node with the memories' own names. The pasts of those that it updates in place become
// their old selves, for which the map gives the memories.
func (t *trial) settled(inPlace []*ir.Memory) (n *ir.Node, olds map[*ir.Memory]*ir.Memory) {
	type question struct {
		kernel  *ir.Kernel
		extent  ir.Range
		inPlace string
	}
	var own abi.Signature
	var key []byte
	renamed, olds := map[*ir.Memory]*ir.Memory{}, map[*ir.Memory]*ir.Memory{}
	for i, p := range t.node.Kernel.Params {
		m := t.original(p.Mem)
		if m != p.Mem && slices.Contains(inPlace, m) {
			old := twin.Old(m, t.Context)
			olds[old], m, key = m, old, fmt.Append(key, i, " ")
		}
		renamed[p.Mem] = own.Give(m, t.node.Args[i])
	}
	n = &ir.Node{Kernel: &ir.Kernel{Params: own.Params}, Range: t.node.Range, Args: own.Args}
	abi.Become(n, pass.Once(t.Context, question{t.node.Kernel, n.Range, string(key)}, func() *ir.Kernel {
		k := ssa.Rewrite(t.node.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
			if m := renamed[v.Mem]; m != nil && m != v.Mem {
				return r.Move(v, m, r.Index(0))
			}
			return r.Copy(v)
		})
		k.Params = n.Kernel.Params
		return abi.Trimmed(forward.Kernel(k, n.Range, t.Context))
	}))
	return n, olds
}

// A launch is what a trial would become.
type launch struct {
	node *ir.Node
	// flips is nil if it needs no twins.
	flips *twin.Plan
}

// launch returns the trial's, or why it has none as yet.
func (t *trial) launch() (launch, *remark.Reason) {
	no, inPlace := t.stale()
	if no != nil && len(inPlace) == 0 {
		return launch{}, no
	}
	n, olds := t.settled(inPlace)
	if no == nil {
		return launch{node: n}, nil
	}
	flips, why := t.twins.Plan(n, olds, append(slices.Sorted(maps.Keys(t.taken)), t.at))
	if why != nil {
		return launch{}, lo.Ternary(why.Cause == remark.ScratchLimit, why, no)
	}
	return launch{n, flips}, nil
}

// time returns the nanoseconds that a launch will take, with its part of the copies between twins.
func (l *list) time(made launch) float64 {
	if made.flips == nil {
		return l.Estimate(made.node)
	}
	return l.Estimate(l.twins.Likeness(made.flips)) + made.flips.Time
}
