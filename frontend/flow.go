package frontend

import (
	"slices"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/value"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/fusec/fusec/ir"
)

// Control flow becomes guards and loops. Blocks are taken in an order in which each follows those that
// lead to it, and a block's guard is the disjunction of the edges into it. Each strongly connected set of
// blocks is a loop; with the edges back to its entries cut, its inside is treated the same way. A loop
// that a goto enters at several places carries a flag for each, so any flow graph can be read.

// edges holds, for each block yet to come, the condition under which control has reached it.
type edges map[*llvm.Block]*ir.Value

func (f *frame) reach(e edges, to *llvm.Block, when *ir.Value) {
	if old, ok := e[to]; ok {
		when = f.Or(old, when)
	}
	e[to] = f.Condition(when)
}

func (f *frame) body(fn *llvm.Func, guard *ir.Value) {
	defaultsLast(fn)
	f.region(fn.Blocks, nil, edges{fn.Blocks[0]: f.Condition(guard)})
}

// defaultsLast has the default of each long switch taken after its cases, through an empty block. Where they
// join, "a case so far matched" then grows a term at a time; "that, or none at all does" would be made anew for each.
func defaultsLast(fn *llvm.Func) {
	for _, b := range slices.Clone(fn.Blocks) {
		t, ok := b.Term.(*llvm.TermSwitch)
		if !ok || len(t.Cases) <= chainedCases {
			continue
		}
		target := t.TargetDefault.(*llvm.Block)
		isPhi := func(inst llvm.Instruction) bool { _, is := inst.(*llvm.InstPhi); return is }
		added := target.Parent == nil // for an earlier call of the function
		if added || slices.ContainsFunc(target.Insts, isPhi) {
			continue
		}
		through := &llvm.Block{Term: llvm.NewBr(target)}
		t.TargetDefault, t.Successors = through, nil
		fn.Blocks = append(slices.DeleteFunc(fn.Blocks, func(b *llvm.Block) bool { return b == target }), through, target)
	}
}

// components returns the strongly connected sets of blocks, given that edges into entries are cut, in the
// source's order as far as the edges allow.
func components(blocks, entries []*llvm.Block) (ordered [][]*llvm.Block) {
	flow, index := simple.NewDirectedGraph(), map[*llvm.Block]int{}
	for i, b := range blocks {
		flow.AddNode(simple.Node(i))
		index[b] = i
	}
	before := make([][]int, len(blocks))
	for i, b := range blocks {
		for _, next := range b.Term.Succs() {
			if j, ok := index[next]; ok && i != j && !slices.Contains(entries, next) {
				flow.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(j)})
				before[j] = append(before[j], i)
			}
		}
	}
	setOf, done := make([][]int, len(blocks)), make([]bool, len(blocks))
	for _, nodes := range topo.TarjanSCC(flow) {
		set := make([]int, len(nodes))
		for i, n := range nodes {
			set[i], setOf[n.ID()] = int(n.ID()), set
		}
		slices.Sort(set)
	}
	var visit func(i int)
	visit = func(i int) {
		if set := setOf[i]; !done[set[0]] {
			done[set[0]] = true
			var members []*llvm.Block
			for _, j := range set {
				for _, k := range before[j] {
					visit(k)
				}
				members = append(members, blocks[j])
			}
			ordered = append(ordered, members)
		}
	}
	for i := range blocks {
		visit(i)
	}
	return ordered
}

// region translates blocks. It takes from pending the edges into them, and leaves there the edges out of
// them and those back to the entries.
func (f *frame) region(blocks, entries []*llvm.Block, pending edges) {
	arrived := edges{}
	for _, entry := range entries {
		arrived[entry] = pending[entry]
		delete(pending, entry)
	}
	for _, set := range components(blocks, entries) {
		switch b := set[0]; {
		case slices.Contains(entries, b):
			f.block(b, arrived[b], pending)
		case len(set) > 1 || slices.Contains(b.Term.Succs(), b):
			f.loop(set, pending)
		case pending[b] != nil:
			guard := pending[b]
			delete(pending, b)
			f.block(b, guard, pending)
		}
	}
}

func (f *frame) loop(blocks []*llvm.Block, outer edges) {
	guard, inner, hint := f.Bool(false), edges{}, int64(0)
	entries := slices.DeleteFunc(slices.Clone(blocks), func(b *llvm.Block) bool { return outer[b] == nil })
	for _, entry := range entries {
		guard = f.Or(guard, outer[entry])
	}
	var exits []*llvm.Block
	for _, b := range blocks {
		for _, next := range b.Term.Succs() {
			if slices.Contains(entries, next) && hint == 0 {
				hint = f.meta.unrollHint(attachment(b.Term, "llvm.loop"))
			} else if !slices.Contains(blocks, next) && !slices.Contains(exits, next) {
				exits = append(exits, next)
			}
		}
	}
	if len(entries) == 0 {
		return
	}
	loop := f.Loop(guard, hint, func() *ir.Value { return f.iteration(blocks, entries, outer, inner) })

	// The loop left by exactly one of its exits; saying so lets the guards after them join up again.
	exits = slices.DeleteFunc(exits, func(b *llvm.Block) bool { return inner[b] == nil })
	for i, exit := range exits {
		here := guard
		if i < len(exits)-1 {
			here = f.And(guard, f.Result(loop, inner[exit]))
		}
		f.reach(outer, exit, here)
		guard = f.And(guard, f.Not(here))
	}
	for _, b := range blocks {
		for _, inst := range b.Insts {
			if v, ok := inst.(value.Value); ok {
				f.values[v] = each(f.values[v], func(_ int, x *ir.Value) *ir.Value { return f.Result(loop, x) })
			}
		}
	}
}

// iteration translates the body of a loop, and returns the condition for another.
func (f *frame) iteration(blocks, entries []*llvm.Block, outer, inner edges) *ir.Value {
	flags, rest := make([]*ir.Value, len(entries)-1), f.Bool(true)
	for i, entry := range entries {
		inner[entry] = rest
		if i < len(flags) {
			flags[i] = f.Phi(outer[entry])
			inner[entry], rest = f.And(rest, flags[i]), f.And(rest, f.Not(flags[i]))
		}
		delete(outer, entry)
	}
	f.region(blocks, entries, inner)
	again := f.Bool(false)
	for i, entry := range entries {
		f.reach(inner, entry, f.Bool(false))
		again = f.Or(again, inner[entry])
		if i < len(flags) {
			flags[i].Args[1] = inner[entry]
		}
	}
	return again
}

// chainedCases is the most cases of a switch whose guards each say that no earlier case matched. That follows
// from their own match, and shows Boolean reasoning that they exclude each other; but it makes the last guard as
// long as the switch.
const chainedCases = 64

func (f *frame) block(b *llvm.Block, guard *ir.Value, pending edges) {
	for _, inst := range b.Insts {
		f.count++
		if f.count > instructionLimit {
			refuse("it has more than %d instructions once its functions are inlined", instructionLimit)
		}
		f.guard = guard
		f.locate(inst)
		if x := f.instruction(inst); x != nil {
			f.values[inst.(value.Value)] = x
		}
	}
	f.locate(b.Term)
	branch := func(target value.Value, when *ir.Value) {
		to := target.(*llvm.Block)
		for _, inst := range to.Insts {
			if phi, ok := inst.(*llvm.InstPhi); ok {
				i := slices.IndexFunc(phi.Incs, func(in *llvm.Incoming) bool { return in.Pred == value.Value(b) })
				f.keep(phi, f.operand(phi.Incs[i].X), when)
			}
		}
		f.reach(pending, to, when)
	}
	switch t := b.Term.(type) {
	case *llvm.TermRet:
		if t.X != nil {
			f.keep(nil, f.operand(t.X), guard)
		}
	case *llvm.TermBr:
		branch(t.Target, guard)
	case *llvm.TermCondBr:
		branch(t.TargetTrue, f.And(guard, f.one(t.Cond)))
		branch(t.TargetFalse, f.And(guard, f.Not(f.one(t.Cond))))
	case *llvm.TermSwitch:
		rest := guard
		for _, c := range t.Cases {
			matches := f.Op(ir.OpEq, ir.Bool, f.one(t.X), f.one(c.X))
			if len(t.Cases) <= chainedCases {
				guard = rest
			}
			branch(c.Target, f.And(guard, matches))
			rest = f.And(rest, f.Not(matches))
		}
		branch(t.TargetDefault, rest)
	case *llvm.TermUnreachable:
	default:
		refuse("it uses %s", b.Term.LLString())
	}
}

func (f *frame) locate(inst any) {
	if location := attachment(inst, "dbg"); location != "" {
		if pos := f.meta.position(location); pos.Line > 0 {
			f.Pos = pos
		}
	}
}
