//go:build linux

package compiler

import (
	"encoding/binary"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A ghost is a temporary that the program still has, and that a plan leaves unwritten all the same; see debt.h. That is
// sound if running some of the window's commands later, as they were given, writes it and changes nothing else:
//
//	t = f(x); y = g(t)          t may be a ghost: the debt is t = f(x), and x is its source
//	t = f(x); x = g(t)          it may not: x is no longer what f read

// The roles of a root, as in debt.h.
const (
	roleWritten = 1 << iota
	roleGhost
	roleSource
)

// An effect is what a node does with the roots.
type effect struct {
	reads, writes []int
	// repeatable is set if running it again on the same contents gives the same, and does nothing more.
	repeatable bool
}

func (d *draft) effectOf(n *ir.Node) effect {
	e := effect{repeatable: true}
	written := func(i int) bool { return i == 0 }
	if k := n.Kernel; k != nil {
		known, stored := k.Opaque == "" && !traits.MayAccessUnknownMemory(k), traits.Written(k)
		written = func(i int) bool { return !known || stored[k.Params[i].Mem] }
		e.repeatable = known && !k.Any(func(v *ir.Value) bool { return v.Op == ir.OpAtomic || v.Op == ir.OpPrint || v.Volatile })
	}
	for i, a := range n.Args {
		switch number := slices.Index(d.buffers[:len(d.roots)], a.Buffer); {
		case number < 0:
		case written(i):
			e.writes = append(e.writes, number)
		default:
			e.reads = append(e.reads, number)
		}
	}
	return e
}

// A debt has the role of each root, and the nodes that are owed for the ghosts.
type debt struct {
	roles []byte
	owed  []int
}

// findDebt returns what a plan may leave undone, and guards the forecasts that this rests on.
func (d *draft) findDebt() debt {
	effects := lo.Map(d.nodes, func(n *ir.Node, _ int) effect { return d.effectOf(n) })
	found := debt{roles: make([]byte, len(d.roots))}
	consumed := make([]bool, len(d.roots))
	for _, e := range effects {
		for _, r := range e.reads {
			consumed[r] = consumed[r] || found.roles[r] == roleWritten
		}
		for _, r := range e.writes {
			found.roles[r] = roleWritten
		}
	}
	temporary := func(hope func(root) bool) []bool {
		all := lo.Map(d.roots, func(r root, i int) bool {
			return r.fresh && !r.shared && found.roles[i] == roleWritten && (r.dead || consumed[i] && hope(r))
		})
		d.keepRedoable(all, effects, found.roles)
		return all
	}
	for i, possible := range temporary(func(root) bool { return true }) {
		if possible && !d.roots[i].dead {
			d.fix(d.roots[i].forecast)
		}
	}
	found.gather(d.roots, effects, temporary(func(r root) bool { return binary.NativeEndian.Uint64(r.forecast.of(d.values)) != 0 }))
	return found
}

// keepRedoable clears each temporary whose writers could not simply run again after the window.
func (d *draft) keepRedoable(temporary []bool, effects []effect, roles []byte) {
	for changed := true; changed; {
		changed = false
		for _, e := range effects {
			if e.repeatable && lo.EveryBy(e.writes, func(r int) bool { return temporary[r] }) &&
				lo.EveryBy(e.reads, func(r int) bool { return temporary[r] || roles[r] != roleWritten && !d.roots[r].shared }) {
				continue
			}
			for _, r := range e.writes {
				changed, temporary[r] = changed || temporary[r], false
			}
		}
	}
}

// gather makes a ghost of each temporary that is not dead, and owes all that goes into those.
func (b *debt) gather(roots []root, effects []effect, temporary []bool) {
	needed := lo.Map(roots, func(r root, i int) bool { return temporary[i] && !r.dead })
	for i, e := range slices.Backward(effects) {
		if !slices.ContainsFunc(e.writes, func(r int) bool { return needed[r] }) {
			continue
		}
		b.owed = append(b.owed, i)
		for _, r := range slices.Concat(e.reads, e.writes) {
			needed[r] = temporary[r]
			if !temporary[r] {
				b.roles[r] |= roleSource
			} else if !roots[r].dead {
				b.roles[r] |= roleGhost
			}
		}
	}
	slices.Reverse(b.owed)
}

// none returns the debt with nothing owed.
func (b debt) none() debt {
	return debt{roles: lo.Map(b.roles, func(role byte, _ int) byte { return role & roleWritten })}
}

// apply marks as internal what the plan need not leave written.
func (b debt) apply(d *draft) {
	for i, r := range d.roots {
		d.buffers[i].Internal = r.marked || b.roles[i]&roleGhost != 0 || r.dead && b.roles[i]&roleSource == 0
	}
}
