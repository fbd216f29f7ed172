package record

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/ir"
)

// A loop records the same few launches over and over, at most with other scalars. Their nodes share one Command,
// and each keeps only its own values: 100,000 steps of step(a, b, t) are one Command and 100,000 values of t.

// Shared is a command of a graph or of a version.
type Shared struct {
	*Command
	// values, unless it is empty, holds the bytes of all the arguments in a row, in place of the Command's.
	values string
}

// arg returns an argument as it was recorded.
func (c Shared) arg(i int) ir.Arg {
	a, start := c.Node.Args[i], 0
	if c.values == "" || len(a.Bytes) == 0 {
		return a
	}
	for _, earlier := range c.Node.Args[:i] {
		start += len(earlier.Bytes)
	}
	a.Bytes = []byte(c.values[start : start+len(a.Bytes)])
	return a
}

// Unshare lets the Command be changed.
func (c *Shared) Unshare() {
	own := *c.Command
	own.Node.Args = lo.Times(len(own.Node.Args), c.arg)
	*c = Shared{Command: &own}
}

type launchKey struct {
	kernel *program.Kernel
	where  string
	extent ir.Range
	args   string // but for their bytes
}

// recentLaunches bounds the launches that a graph looks among, for a loop in which each is different.
const recentLaunches = 1024

// A Sharer holds the recent launches of a graph by all that tells them apart. The zero value has none.
type Sharer struct{ launches map[launchKey]*Command }

// Share returns a command that equals c.
func (s *Sharer) Share(c Command) Shared {
	if c.Kernel == nil || c.Dynamics != nil || c.Extent != nil || c.Choices != nil || len(c.Events) > 0 {
		return Shared{Command: new(c)}
	}
	var args, values []byte
	for _, a := range c.Node.Args {
		for _, n := range []int64{int64(a.Kind), a.Offset, a.Size, int64(len(a.Bytes))} {
			args = binary.AppendVarint(args, n)
		}
		args, values = fmt.Appendf(args, "%p ", a.Buffer), append(values, a.Bytes...)
	}
	key := launchKey{c.Kernel, c.Where, c.Node.Range, string(args)}
	known := s.launches[key]
	if known != nil && slices.Equal(known.Allocations, c.Allocations) {
		return Shared{known, string(values)}
	}
	if s.launches == nil || len(s.launches) == recentLaunches {
		s.launches = map[launchKey]*Command{}
	}
	s.launches[key] = new(c)
	return Shared{s.launches[key], string(values)}
}
