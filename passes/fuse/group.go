package fuse

import (
	"maps"
	"unique"

	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// A long graph has few distinct launches. So what follows from a launch alone is made once and shared, and
// a group gets a copy of its own when it first grows.

// A member is a node of the graph.
type member struct {
	*form
	node  *ir.Node
	index int
}

// A form is how a launch is shaped, and how it was recorded.
type form struct {
	geometry geometry
	handle   unique.Handle[geometry]
	recorded ir.Range
	alone    *totals // of a group that has just such a member
}

// A group is the members that will be one launch.
type group struct {
	*totals
	members    []*member
	footprints map[layout]judged
	// places counts the distinct accesses in its layout, once they are known.
	places int
	// epoch counts the fences before the group.
	epoch int
	gates gating.Set

	rank          int
	before, after groupSet
	mergedInto    *group
}

// totals are what the members of a group come to.
type totals struct {
	geometries []geometry
	layout     layout
	needs      needs
	load       load
	// math is the floating-point options of the members; copies and fills go with any.
	math    string
	hasMath bool
	// repeats is set if the graph has an equal of each member.
	repeats bool
}

type judged struct {
	footprint *footprint
	refusal   *remark.Reason
}

func (g *group) first() *ir.Node { return g.members[0].node }
func (g *group) fusable() bool   { return pass.Specialized(g.first()) }

// unshare lets the totals of a group be changed.
func (g *group) unshare() {
	if g.totals == g.members[0].alone {
		t := *g.totals
		t.needs.tables, t.needs.users, t.load.touched = maps.Clone(t.needs.tables), maps.Clone(t.needs.users), maps.Clone(t.load.touched)
		g.totals = &t
	}
}

type formKey struct {
	kernel           *ir.Kernel // nil if the node is not specialized
	extent, recorded ir.Range
	hasMath          bool
}

func (f *fuser) member(n *ir.Node, index int) *member {
	m, key := &member{node: n, index: index}, formKey{}
	if pass.Specialized(n) {
		key = formKey{n.Kernel, n.Range, n.Range, pass.HasMath(n)}
	}
	if key.kernel != nil && m.isKernel() {
		key.recorded = pass.RecordedKernel(n).Range
	}
	if f.forms[key] == nil {
		f.forms[key] = f.newForm(n, key)
	} else {
		f.forms[key].alone.repeats = true
	}
	m.form = f.forms[key]
	return m
}

func (f *fuser) newForm(n *ir.Node, key formKey) *form {
	if key.kernel == nil {
		return &form{alone: &totals{}}
	}
	g := f.factsOf(n).geometry
	g.local, g.origin = key.recorded.Local, key.recorded.Offset
	return &form{geometry: g, handle: unique.Make(g), recorded: key.recorded, alone: &totals{
		geometries: []geometry{g}, layout: layout{extent: n.Range}, needs: f.needsOf(n), load: f.loadOf(n), math: n.Kernel.Math, hasMath: key.hasMath,
	}}
}

func (f *fuser) newGroup(n *ir.Node, index int) *group {
	m := f.member(n, index)
	return &group{totals: m.alone, members: []*member{m}, rank: index}
}

// keptFootprints is how many groups of one member keep their footprints, which are quickly made again.
const keptFootprints = 64

// remember keeps the footprint of a group in a layout.
func (f *fuser) remember(g *group, l layout, known judged) {
	if l == g.layout {
		g.places = len(known.footprint.shapes)
	}
	if g.footprints == nil {
		g.footprints, f.holding = map[layout]judged{}, append(f.holding, g)
	}
	g.footprints[l] = known
	if len(f.holding) > keptFootprints {
		if oldest := f.holding[0]; len(oldest.members) == 1 {
			oldest.footprints = nil
		}
		f.holding = f.holding[1:]
	}
}
