package ranges

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/looppad"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// The passes leave launches over the largest ranges of the class, most of whose work-items do nothing. The guards say which:
//
//	4096 groups of 256:  if (id < n) …        →        (n + 255) / 256 groups:  if (id < n) …      with n a parameter
//
// A launch keeps its largest range in the graph, and the Solution says how much of that to run.

// Bind is the pass that comes before launch. Each kernel with a symbol must have its local size.
func (p *Plan) Bind(g *ir.Graph, ctx *pass.Context) (err error) {
	for _, n := range g.Nodes {
		if !n.Works() || pass.Specialized(n) {
			continue
		}
		if len(n.Commands) != 1 {
			return sizes.Refuse("%s would move memory whatever the sizes", n.Label)
		}
		if extents := p.Class.Problem.Extents[n.Commands[0]]; extents != [3]*sizes.Expr{} {
			p.solution.Extents[n] = extents
		}
	}
	if err := p.requireFit(g, false); err != nil {
		return err
	}
	extents := map[launch][3]*sizes.Expr{}
	pass.Rewrite(g, func(n *ir.Node) bool {
		if err == nil {
			var own [3]*sizes.Expr
			own, err = p.bind(n)
			extents[launch{n.Kernel, n.Range}] = own
		}
		return false
	})
	for _, n := range pass.Nodes(g) {
		if own := extents[launch{n.Kernel, n.Range}]; own != [3]*sizes.Expr{} {
			p.solution.Extents[n] = own
		}
		if err == nil && abi.ParamBytes(n) > ctx.Target.ParamBytes {
			err = sizes.Refuse("%s has no room for the sizes among its parameters", n.Label)
		}
	}
	return err
}

// bind gives a node real offsets and parameters for its symbols, and returns the work-items that it needs.
func (p *Plan) bind(n *ir.Node) (extents [3]*sizes.Expr, err error) {
	n.Kernel = looppad.Trim(n.Kernel, access.Analyze(n.Kernel, n.Range))
	a, launched := access.Analyze(n.Kernel, n.Range), affine.True
	if n.Kernel.Any(ssa.IsSymbol) {
		extents, launched, err = p.active(n, a)
	}
	signature := abi.Signature{Params: slices.Clone(n.Kernel.Params), Args: slices.Clone(n.Args)}
	k := ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		if truth, settled := decision(old, a, launched); settled {
			return r.Bool(truth)
		}
		if !old.Op.IsAccess() || p.pitches[abi.BufferOf(n, old.Mem)] == nil {
			return r.Copy(old)
		}
		rows, v := p.pitches[abi.BufferOf(n, old.Mem)], r.Draft(old)
		row, column, ok := rows.place(a.Access(old), a)
		if !ok {
			err = sizes.Refuse("%s may leave a row of %s", n.Label, old.Mem.Name)
		}
		v.Args[0] = rows.unpad(r.Builder, row, column, v.Args[0])
		return r.Emit(v)
	})
	n.Kernel = ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		symbol, ok := ssa.SymbolOf(old)
		if !ok {
			return r.Copy(old)
		}
		s := p.slot(symbol.Number, old.Type)
		return r.Load(old.Type, signature.Give(s.memory, s.arg), r.Index(0), nil)
	})
	n.Kernel.Params, n.Args = signature.Params, signature.Args
	return extents, err
}

// active returns the global sizes that leave out no work-item with an effect, and what is then known of the ids.
func (p *Plan) active(n *ir.Node, a *access.Analysis) (extents [3]*sizes.Expr, launched *affine.Cond, _ error) {
	launched = affine.True
	var always, recorded int64 = 1, 0
	for d, size := range n.Range.Global[:n.Range.Dims] {
		id, each := a.Group[d], n.Range.Local[d]
		last := traits.LastActive(a, n.Kernel, id)
		if !last.Finite() || last.Fixed() >= size/each-1 {
			always *= size
			continue
		}
		always *= max(last.Fixed()+1, 1) * each
		extents[d] = p.Class.Count(p.Class.Space.Import().Ceiling(last))
		if last.Highest() >= size/each {
			extents[d] = extents[d].With(sizes.Min, sizes.Int(size/each))
		}
		if each > 1 {
			extents[d] = sizes.Apply(sizes.Mul, extents[d], sizes.Int(each))
		}
		launched = a.Space.And(launched, a.Space.Under(id, last))
	}
	for _, command := range n.Commands {
		recorded += p.items[command]
	}
	if cost.MostlyIdle(always, recorded) {
		return extents, launched, sizes.Refuse("%s would take as long as it does at the largest sizes", n.Label)
	}
	return extents, launched, nil
}

// A slot brings a symbol to the kernels.
type slot struct {
	memory *ir.Memory
	arg    ir.Arg
}

func (p *Plan) slot(number int, t ir.Type) slot {
	if _, ok := p.slots[number]; !ok {
		problem, e := p.Class.Problem, p.Class.Symbol(number)
		now, _ := e.Eval(problem.Values)
		p.solution.Scalars = append(p.solution.Scalars, e)
		p.slots[number] = slot{
			&ir.Memory{Name: fmt.Sprint("size", number), Space: ir.Constant, Size: t.Size(), Align: t.Size()},
			ir.Arg{Slot: problem.Slots + len(p.solution.Scalars), Bytes: binary.LittleEndian.AppendUint64(nil, uint64(now))[:t.Size()]},
		}
	}
	return p.slots[number]
}
