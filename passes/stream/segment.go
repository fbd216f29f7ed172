package stream

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A segment is some updates of a grid in a row, with what is live after them. Those that end alike form a tree, so the
// trips of a loop are each looked at once.
type segment struct {
	ending
	updates []*update
	// outside holds the buffers that they touch other than as fields.
	outside []*ir.Buffer
	// schedules has the best for one launch of them all. If that stores only some cells of a field, a second stores
	// all, and so can leave them anywhere.
	schedules []*schedule
	longer    map[*step]*segment
	// full is set if it, and so any longer one, cannot be one launch.
	full bool
}

type ending struct {
	live   *liveSet
	grid   *grid
	choice *pass.Choice
}

const (
	// longest bounds the steps of one launch.
	longest = 64
	// unitValues is as many operations of a kernel as cost the budget what weighing one stage of a pipeline does.
	unitValues = 16
)

func (s *searcher) emptySegment(e ending) *segment {
	if s.segments[e] == nil {
		s.segments[e] = &segment{ending: e}
	}
	return s.segments[e]
}

// extend returns the segment that starts one step earlier.
func (s *searcher) extend(shorter *segment, first *step) *segment {
	if shorter.longer == nil {
		shorter.longer = map[*step]*segment{}
	}
	if shorter.longer[first] == nil {
		shorter.longer[first] = s.newSegment(first.on(shorter.grid), shorter)
	}
	return shorter.longer[first]
}

func (s *searcher) newSegment(first *update, rest *segment) *segment {
	if first == nil || len(rest.updates) == cmp.Or(s.Choice.Stream.Steps, longest) {
		return &segment{full: true}
	}
	seg := &segment{ending: rest.ending, updates: append([]*update{first}, rest.updates...), outside: lo.Union(first.buffers(), rest.outside)}
	name := first.node.Kernel.Name
	if slices.ContainsFunc(rest.updates, first.clashes) || !fits(seg.updates, s.Target) || !s.Budget.MaySearch(name) {
		return &segment{full: true}
	}
	defer s.Budget.Searched(name, s.Budget.Used)
	for _, whole := range []bool{false, true} {
		p := newPipeline(seg.updates, seg.live, whole, s.Target)
		s.Budget.Count(unitValues * len(p.units))
		if !p.shares() {
			break
		}
		best := p.best(s.Context)
		if best == nil {
			seg.full = !whole
			break
		}
		seg.schedules = append(seg.schedules, best)
		if !slices.ContainsFunc(p.sinks, func(w *sink) bool { return w.cells != affine.True }) {
			break
		}
	}
	return seg
}

// clashes reports whether two updates cannot share a launch. What one touches outside the pipeline is not ordered with
// anything that the other does.
func (u *update) clashes(v *update) bool {
	if pass.HasMath(u.node) && pass.HasMath(v.node) && u.node.Kernel.Math != v.node.Kernel.Math {
		return true
	}
	return pass.Conflict(u.outside, v.outside) || pass.Conflict(u.outside, v.inside) || pass.Conflict(u.inside, v.outside)
}

// fits reports whether the device takes the parameters and the tables of some updates, with a twin for each buffer.
func fits(updates []*update, target ir.Target) bool {
	var params, tables int64
	buffers := map[*ir.Buffer]bool{}
	for _, u := range updates {
		tables += traits.TableBytes(u.node.Kernel)
		for i, a := range u.node.Args {
			if a.Buffer == nil {
				params += abi.SlotBytes(u.node.Kernel.Params[i].Mem)
			} else {
				buffers[a.Buffer] = true
			}
		}
	}
	return params+int64(2*len(buffers)+1)*abi.PointerBytes <= target.ParamBytes && tables <= target.ConstantBytes
}
