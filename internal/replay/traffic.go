package replay

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// A meter counts the bytes that nodes move. It analyses each distinct launch once.
type meter struct{ pass.Context }

func (m *meter) measure(n *ir.Node) (t explain.Traffic) {
	add := func(b *ir.Buffer, read, written int64) {
		if t.Bytes += read + written; read > 0 && !slices.Contains(t.Reads, b.Name) {
			t.Reads = append(t.Reads, b.Name)
		}
		if written > 0 && !slices.Contains(t.Writes, b.Name) {
			t.Writes = append(t.Writes, b.Name)
		}
	}
	switch {
	case pass.Specialized(n):
		type question struct {
			kernel *ir.Kernel
			extent ir.Range
		}
		for _, moved := range pass.Once(&m.Context, question{n.Kernel, n.Range}, func() []cost.Moved {
			return cost.MostTraffic(n.Kernel, n.Range, m.Analyze(n.Kernel, n.Range))
		}) {
			add(abi.BufferOf(n, moved.Mem), int64(moved.Read), int64(moved.Written))
		}
	case n.Kind == ir.CopyNode:
		add(n.Args[1].Buffer, n.Size, 0)
		fallthrough
	case n.Kind == ir.FillNode:
		add(n.Args[0].Buffer, 0, n.Size)
	case n.Launches():
		for _, b := range lo.Uniq(lo.FilterMap(n.Args, func(a ir.Arg, _ int) (*ir.Buffer, bool) { return a.Buffer, a.Buffer != nil })) {
			add(b, b.Size, b.Size)
		}
	}
	return t
}

// launched is measure for a settled node. One that no pass has gained on will run as it was recorded.
func (m *meter) launched(n *ir.Node, recorded explain.Traffic) explain.Traffic {
	if pass.Tentative(n) {
		return recorded
	}
	return m.measure(n)
}
