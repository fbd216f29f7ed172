package fusec

import (
	"context"
	"fmt"
	"slices"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
	"github.com/fusec/fusec/runtime"
)

// What the passes and the driver make is kept on disk. The key of a plan holds the whole graph as IR, and so
// every kernel, folded value, range and overlap.

func (d *Device) identity() string {
	info := d.Info()
	return fmt.Sprintf("%q %q %q %+v", info.Platform, info.Version, info.Driver, info.Target)
}

// entry returns the place of some kind of result for a graph.
func (d *Device) entry(kind string, g *ir.Graph, opts passes.Options) cache.Entry {
	if opts.Mode == Never || cache.Dir() == "" {
		return cache.Entry{}
	}
	if slices.ContainsFunc(g.Nodes, hasSlot) {
		g = g.Clone()
	}
	for _, n := range g.Nodes {
		for i, a := range n.Args {
			if a.Slot != 0 { // nothing rests on its value
				n.Args[i].Bytes = make([]byte, len(a.Bytes))
			}
		}
	}
	limit := -1
	if opts.Limit != nil {
		limit = max(*opts.Limit, 0)
	}
	return cache.For(kind, d.identity(), fmt.Sprint(opts.Mode, limit, opts.Require, opts.AllowOutOfBounds, opts.Choice), g.String())
}

func hasSlot(n *ir.Node) bool {
	return slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Slot != 0 })
}

// A storedPlan is a graph after the passes, with their report.
type storedPlan struct {
	Graph  string
	Report Report
}

// transform runs the passes on the snapshot's graph, or takes their result from the cache.
func (s *snapshot) transform(ctx context.Context, d *Device, opts passes.Options) (Report, error) {
	entry := d.entry("plan", s.graph, opts)
	var stored storedPlan
	if entry.Load(&stored) {
		if g, err := ir.Parse(stored.Graph); err == nil {
			for i, b := range s.graph.Buffers { // the passes only add buffers
				s.numbers[g.Buffers[i]] = s.numbers[b]
			}
			s.keepSlots(g)
			s.graph = g
			return stored.Report, nil
		}
	}
	report, err := passes.Run(ctx, s.graph, opts)
	if err == nil && entry != (cache.Entry{}) {
		entry.Store(storedPlan{s.graph.String(), report})
	}
	return report, err
}

// keepSlots gives the slots of a stored graph the values that they have in the snapshot.
func (s *snapshot) keepSlots(g *ir.Graph) {
	values := map[int][]byte{}
	for _, n := range s.graph.Nodes {
		for _, a := range n.Args {
			values[a.Slot] = a.Bytes
		}
	}
	for _, n := range g.Nodes {
		for i, a := range n.Args {
			if a.Slot != 0 {
				n.Args[i].Bytes = slices.Clone(values[a.Slot])
			}
		}
	}
}

// buildGenerated has the driver build generated code, or load what it made of that before.
func (d *Device) buildGenerated(code codegen.Program) (*runtime.Program, error) {
	entry := cache.For("binary", d.identity(), code.Options, code.Source)
	var binary []byte
	entry.Load(&binary)
	built, err := d.context.BuildFrom(binary, code.Source, code.Options)
	if err == nil && entry != (cache.Entry{}) && (binary == nil || built.Refused()) {
		entry.Store(built.Binary())
	}
	return built, err
}
