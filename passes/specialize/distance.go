package specialize

import (
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/provenance"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Where the addresses of two buffers have been in memory, so may the distance between them. An offset that is
// loaded may then lead from one into the other, so such an access counts as one whose memory is not known.

// An exposure says how a buffer's address may have got into memory.
type exposure int

const (
	// possibly: the host has it, or a kernel that cannot be read. A number of 64 bits may be its distance to another.
	possibly exposure = iota + 1
	// certainly: a kernel stores something made from it. Any integer may be such a distance.
	certainly
)

// exposures finds the buffers whose addresses may be in memory, and marks those that a kernel puts there.
func exposures(g *ir.Graph) map[*ir.Buffer]exposure {
	found, escaping := map[*ir.Buffer]exposure{}, map[*ir.Kernel]map[*ir.Memory]bool{}
	for _, b := range g.Buffers {
		if b.Exposed {
			found[b] = possibly
		}
	}
	for _, n := range g.Nodes {
		if n.Kernel == nil {
			continue
		}
		if _, known := escaping[n.Kernel]; !known {
			escaping[n.Kernel] = provenance.Escaping(n.Kernel)
		}
		for i, a := range n.Args {
			switch {
			case a.Kind != ir.PointerArg:
			case n.Kernel.Opaque != "":
				found[a.Buffer] = max(found[a.Buffer], possibly)
			case escaping[n.Kernel][n.Kernel.Params[i].Mem]:
				found[a.Buffer], a.Buffer.Exposed = certainly, true
			}
		}
	}
	return found
}

// setWanderersApart marks Alone each launch that may follow a stored distance out of a buffer.
func (s *specializer) setWanderersApart(g *ir.Graph) {
	exposed := exposures(g)
	if len(exposed) < 2 {
		return
	}
	for _, n := range g.Nodes {
		if n.Kernel == nil || n.Kernel.Opaque != "" || n.Alone {
			continue
		}
		for i, a := range n.Args {
			if how := exposed[a.Buffer]; a.Kind == ir.PointerArg && how != 0 && s.indexedByLoads(n, how)[n.Kernel.Params[i].Mem] {
				s.Remark(remark.StoredDistance.With(a.Buffer), n)
				n.Kernel, n.Alone = s.unresolved(n.Kernel), true
				break
			}
		}
	}
}

// indexedByLoads returns the memories that a launch accesses at an offset that may be a stored distance.
func (s *specializer) indexedByLoads(n *ir.Node, how exposure) map[*ir.Memory]bool {
	type question struct {
		kernel *ir.Kernel
		how    exposure
		loaded string
	}
	loaded := make([]byte, len(n.Args))
	for i, a := range n.Args {
		loaded[i] = byte(a.Kind)
	}
	return pass.Once(s.Context, question{n.Kernel, how, string(loaded)}, func() map[*ir.Memory]bool {
		return provenance.IndexedBy(n.Kernel, func(v *ir.Value) bool {
			fromBuffer := v.Op.IsAccess() && (v.Space() == ir.Global || v.Space() == ir.Constant && v.Mem != nil && v.Mem.Init == nil)
			fromBuffer = fromBuffer || v.Op == ir.OpParam && n.Args[v.Int].Kind == ir.LoadArg
			return fromBuffer && (how == certainly || v.Type.Elem() == ir.I64)
		})
	})
}

// unresolved returns a kernel that does the same, and accesses buffers by their addresses.
func (s *specializer) unresolved(k *ir.Kernel) *ir.Kernel {
	type question struct{ kernel *ir.Kernel }
	return pass.Once(s.Context, question{k}, func() *ir.Kernel {
		loose := ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
			if !old.Op.IsAccess() || old.Mem == nil || old.Mem.Space != ir.Global && old.Mem.Space != ir.Constant {
				return r.Copy(old)
			}
			v := r.Draft(old)
			v.Args[0] = r.Binary(ir.OpAdd, r.Emit(ir.Value{Op: ir.OpAddr, Type: ir.I64, Mem: v.Mem}), v.Args[0])
			v.Mem, v.Int = nil, int64(old.Mem.Space)
			return r.Emit(v)
		})
		loose.Program = k.Program
		return loose
	})
}
