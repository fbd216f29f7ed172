package pass

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A Use is a range of a buffer that a node may read, or may write.
type Use struct {
	Buffer *ir.Buffer
	Bytes  affine.Interval
	Writes bool
}

// Conflict reports whether two lists use the same byte, and one of them writes it.
func Conflict(some, others []Use) bool {
	return slices.ContainsFunc(some, func(x Use) bool {
		return slices.ContainsFunc(others, func(y Use) bool {
			common := x.Bytes.Meet(y.Bytes)
			return x.Buffer == y.Buffer && (x.Writes || y.Writes) && common.Lo <= common.Hi
		})
	})
}

// IsStencil reports whether two loads of a launch move with the work-item, and may read what each other's neighbours do.
func (c *Context) IsStencil(k *ir.Kernel, r ir.Range) bool {
	a := c.Analyze(k, r)
	moving := lo.Filter(a.Accesses(), func(x *access.Access, _ int) bool {
		step, known := a.Step(x.Offset)
		return x.Space() == ir.Global && x.Reads() && known && step != 0
	})
	for i, x := range moving {
		if slices.ContainsFunc(moving[:i], func(y *access.Access) bool {
			return x.Mem == y.Mem && !x.Offset.Equal(y.Offset) && c.Prover.Meet(x, y) > access.Item
		}) {
			return true
		}
	}
	return false
}

// Uses returns what a node touches, its reads first. One that is not specialized may read and write all
// of each buffer that it is given.
func (c *Context) Uses(n *ir.Node) []Use {
	type question launch
	if Specialized(n) {
		return Once(c, question{n.Kernel, n.Range}, func() []Use { return c.findUses(n) })
	}
	return c.findUses(n)
}

func (c *Context) findUses(n *ir.Node) []Use {
	var reads, writes []Use
	add := func(b *ir.Buffer, bytes affine.Interval, read, write bool) {
		if b == nil {
			return
		}
		bytes = bytes.Meet(affine.Interval{Hi: b.Size - 1})
		if read {
			reads = append(reads, Use{b, bytes, false})
		}
		if write {
			writes = append(writes, Use{b, bytes, true})
		}
	}
	if Specialized(n) {
		for _, x := range c.Accesses(n) {
			add(abi.BufferOf(n, x.Mem), x.Bytes, x.Reads(), x.Writes())
		}
	} else {
		for _, a := range n.Args {
			add(a.Buffer, affine.Everything, true, true)
		}
	}
	return slices.Clip(lo.Uniq(append(reads, writes...)))
}
