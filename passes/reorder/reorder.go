// Package reorder orders the operations of a kernel so that fewer values wait for their users.
//
// Fusing appends one kernel to another, so all that the first hands on is alive where the second starts. A driver
// moves operations only a little way, and spills what its registers do not hold. So here each value is computed when
// a store first needs it, and any operation that frees as much as it takes follows as soon as it can:
//
//	a = f(x); b = g(x); c = h(x); s = a + b + c; t = a * b * c       keeps a, b and c at once
//	a = f(x); b = g(x); s = a + b; t = a * b; c = h(x); s += c; t *= c
//
// Every operation keeps its operands, so no sum changes its order.
package reorder

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Run reorders the kernels that keep many values at once.
func Run(g *ir.Graph, _ *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		if before := cost.Registers(n.Kernel.Body); before > cost.CrowdedRegisters {
			if body := reordered(n.Kernel); cost.Registers(body) < before {
				n.Kernel = ssa.WithBody(n.Kernel, body)
			}
		}
		return false
	})
	return nil
}

// A task is a value at the top level of a kernel; a loop is one, with all that it holds.
type task struct {
	*ir.Value
	// needs are the tasks whose values it uses, and follows those whose effects must come before it.
	needs, follows []*task
	// next lists the tasks that need or follow it, and users those that need it.
	next, users []*task
	// waits counts the tasks that it still waits for, and uses its users that are still to come.
	waits, uses int
	// words is the registers that it takes. A value that comes from ids and constants alone is made again at no cost.
	words int64
	done  bool
}

type scheduler struct{ body []*ir.Value }

func reordered(k *ir.Kernel) []*ir.Value {
	s, list := &scheduler{}, tasks(k)
	for _, t := range list {
		if t.words == 0 && t.Op.Pure() && t.waits == 0 {
			s.demand(t)
		}
	}
	for _, t := range list {
		if t.HasEffect() {
			s.demand(t)
		}
	}
	for _, t := range list {
		s.demand(t)
	}
	return s.body
}

// demand adds a task after all that it waits for.
func (s *scheduler) demand(t *task) {
	if t.done {
		return
	}
	for _, before := range t.follows {
		s.demand(before)
	}
	for _, before := range t.needs {
		s.demand(before)
	}
	s.add(t)
}

// add adds a task that is ready, and then those that it has made ready or worth doing.
func (s *scheduler) add(t *task) {
	if t.done {
		return
	}
	t.done, s.body = true, append(s.body, t.Value)
	for _, after := range t.next {
		after.waits--
	}
	for _, before := range t.needs {
		before.uses--
	}
	s.addFree(t.next)
	for _, before := range t.needs {
		if before.uses == 1 {
			s.addFree(before.users)
		}
	}
}

func (s *scheduler) addFree(list []*task) {
	for _, t := range list {
		if !t.done && t.waits == 0 && t.frees() >= t.words {
			s.add(t)
		}
	}
}

// frees returns the registers of the values that only this task still uses.
func (t *task) frees() (words int64) {
	for _, before := range t.needs {
		if before.uses == 1 {
			words += before.words
		}
	}
	return words
}
