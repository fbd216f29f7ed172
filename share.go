package fusec

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/fusec/fusec/ir"
)

// A loop records the same few launches over and over. Their nodes share one Command, which nothing changes.

type launchKey struct {
	kernel *Kernel
	where  string
	extent ir.Range
	values string
}

// recentLaunches bounds the launches that a graph looks among, for a loop in which each is different.
const recentLaunches = 1024

// shared returns a command that equals c. The device is locked.
func (g *Graph) shared(c Command) *Command {
	if c.kernel == nil || c.dynamics != nil || c.choices != nil || len(c.events) > 0 {
		return new(c)
	}
	var values []byte
	for _, a := range c.node.Args {
		for _, n := range []int64{int64(a.Kind), a.Offset, a.Size, int64(len(a.Bytes))} {
			values = binary.AppendVarint(values, n)
		}
		values = append(values, a.Bytes...)
		if a.Buffer != nil {
			values = fmt.Appendf(values, "%p", a.Buffer)
		}
	}
	key := launchKey{c.kernel, c.where, c.node.Range, string(values)}
	if known := g.launches[key]; known != nil && slices.Equal(known.allocations, c.allocations) {
		return known
	}
	if g.launches == nil || len(g.launches) == recentLaunches {
		g.launches = map[launchKey]*Command{}
	}
	c.node.Args = slices.Clone(c.node.Args) // without the room to grow
	g.launches[key] = new(c)
	return g.launches[key]
}
