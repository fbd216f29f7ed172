package fusec

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// A loop records the same few launches over and over, at most with other scalars. Their nodes share one Command,
// and each keeps only its own values: 100,000 steps of step(a, b, t) are one Command and 100,000 values of t.

// A sharedCommand is a command of a graph or of a version.
type sharedCommand struct {
	*Command
	// values, unless it is empty, holds the bytes of all the arguments in a row, in place of the Command's.
	values string
}

// arg returns an argument as it was recorded.
func (c sharedCommand) arg(i int) ir.Arg {
	a, start := c.node.Args[i], 0
	if c.values == "" || len(a.Bytes) == 0 {
		return a
	}
	for _, earlier := range c.node.Args[:i] {
		start += len(earlier.Bytes)
	}
	a.Bytes = []byte(c.values[start : start+len(a.Bytes)])
	return a
}

// unshare lets the Command be changed.
func (c *sharedCommand) unshare() {
	own := *c.Command
	own.node.Args = lo.Times(len(own.node.Args), c.arg)
	*c = sharedCommand{Command: &own}
}

type launchKey struct {
	kernel *Kernel
	where  string
	extent ir.Range
	args   string // but for their bytes
}

// recentLaunches bounds the launches that a graph looks among, for a loop in which each is different.
const recentLaunches = 1024

// share returns a command that equals c. The device is locked.
func (g *Graph) share(c Command) sharedCommand {
	if c.kernel == nil || c.dynamics != nil || c.choices != nil || len(c.events) > 0 {
		return sharedCommand{Command: new(c)}
	}
	var args, values []byte
	for _, a := range c.node.Args {
		for _, n := range []int64{int64(a.Kind), a.Offset, a.Size, int64(len(a.Bytes))} {
			args = binary.AppendVarint(args, n)
		}
		args, values = fmt.Appendf(args, "%p ", a.Buffer), append(values, a.Bytes...)
	}
	key := launchKey{c.kernel, c.where, c.node.Range, string(args)}
	known := g.launches[key]
	if known != nil && slices.Equal(known.allocations, c.allocations) {
		return sharedCommand{known, string(values)}
	}
	if g.launches == nil || len(g.launches) == recentLaunches {
		g.launches = map[launchKey]*Command{}
	}
	g.launches[key] = new(c)
	return sharedCommand{g.launches[key], string(values)}
}
