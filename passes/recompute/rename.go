package recompute

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A producer's code reads its inputs as they were when it ran. If a buffer is written again between then and
// the consumer's end, as ping and pong are, those contents get a name of their own. A trial can be launched only
// once each such name is gone, because its loads were recomputed in turn, or because the stores in its way died.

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

// stale returns a refusal if the trial needs contents that are overwritten before it ends.
func (t *trial) stale() *remark.Reason {
	loads := producerOf(t.node, t.Context).loads
	for i, p := range t.node.Kernel.Params {
		when, b := t.asOf(p.Mem), t.node.Args[i].Buffer
		if when == t.at {
			continue
		}
		for _, place := range append(slices.Clip(between(t.writers[b], when, t.at)), t.at) {
			if x, ok := lo.Find(loads[p.Mem], func(x *access.Access) bool { return t.meets(t.now(place), true, b, x) }); ok {
				return remark.InputsOverwritten.With(b, remark.At(t.nodes[when], x.Value))
			}
		}
	}
	return nil
}

// settled returns the trial's node with the memories' own names.
func (t *trial) settled() *ir.Node {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	var own abi.Signature
	for i, p := range t.node.Kernel.Params {
		own.Give(t.original(p.Mem), t.node.Args[i])
	}
	n := &ir.Node{Kernel: &ir.Kernel{Params: own.Params}, Range: t.node.Range, Args: own.Args}
	abi.Become(n, pass.Once(t.Context, question{t.node.Kernel, n.Range}, func() *ir.Kernel {
		k := ssa.Rewrite(t.node.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
			if m := t.original(v.Mem); m != v.Mem {
				return r.Move(v, m, r.Index(0))
			}
			return r.Copy(v)
		})
		k.Params = n.Kernel.Params
		return abi.Trimmed(forward.Kernel(k, n.Range, t.Context))
	}))
	return n
}
