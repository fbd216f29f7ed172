package check

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A demand tells in which work-items a value reaches an effect. Around a loop it may miss some.
type demand struct {
	analysis *access.Analysis
	users    map[*ir.Value][]*ir.Value
	known    map[*ir.Value]*affine.Cond
}

func newDemand(k *ir.Kernel, a *access.Analysis) *demand {
	d := &demand{analysis: a, users: map[*ir.Value][]*ir.Value{}, known: map[*ir.Value]*affine.Cond{}}
	for v := range ir.Walk(k.Body) {
		for _, operand := range v.Args {
			d.users[operand] = append(d.users[operand], v)
		}
	}
	return d
}

func (d *demand) of(v *ir.Value) *affine.Cond {
	if d.known[v] != nil {
		return d.known[v]
	}
	d.known[v] = affine.False // which is what a cycle finds
	s, all := d.analysis.Space, affine.False
	for _, user := range d.users[v] {
		switch {
		case user.HasEffect():
			all = s.Or(all, d.analysis.When(user))
		case user.Op == ir.OpSelect && v != user.Args[0] && user.Args[1] != user.Args[2]:
			chosen := d.analysis.Cond(user.Args[0])
			if v == user.Args[2] {
				chosen = s.Not(chosen)
			}
			all = s.Or(all, s.And(chosen, d.of(user)))
		default:
			all = s.Or(all, d.of(user))
		}
	}
	d.known[v] = all
	return all
}
