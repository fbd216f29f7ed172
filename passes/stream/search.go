package stream

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// Where to cut the list into launches is a shortest path, found from the end back. A field that a launch moves is
// in its buffer on one side of that launch, and in the buffer's scratch twin on the other. A command that is left as
// it is can be given either, and the user must find it in its buffer. So a state is a place in the list with the
// fields that are away there.
//
// Twelve steps in place, at up to four to a launch, would be three launches and end in the twin. The search takes
// four launches of three steps, or three launches after a copy to the twin, whichever seems faster.

// fieldLimit bounds the fields of a graph.
const fieldLimit = 256

type fieldSet [fieldLimit / 64]uint64

func (s fieldSet) has(f *field) bool { return s[f.number/64]>>(f.number%64)&1 != 0 }

func (s *fieldSet) put(f *field, in bool) {
	s[f.number/64] &^= 1 << (f.number % 64)
	if in {
		s[f.number/64] |= 1 << (f.number % 64)
	}
}

// A route is a way to do the nodes from one place on.
type route struct {
	time float64
	// away holds the fields that it expects in their twins.
	away fieldSet
	// It starts with some steps, streamed under a schedule or else left as they are. It then copies some buffers to
	// their twins, and goes on as next.
	steps    int
	schedule *schedule
	copies   []transfer
	next     *route
	// twins holds the arrays that have one somewhere on the route, and scratch their bytes.
	twins   []*array
	scratch int64
}

// firstStream returns the place of the route's first streamed step, or -1.
func (r *route) firstStream() (at int) {
	for ; r != nil; r = r.next {
		if r.schedule != nil {
			return at
		}
		at += r.steps
	}
	return -1
}

// beam bounds the routes of each kind that are followed from one place.
const beam = 3

type searcher struct {
	*graph
	*pass.Context
	live     []*liveSet
	segments map[ending]*segment
	// blocks holds those that end in each step.
	blocks map[*step][]block
	routes [][]*route
	// limit is that on scratch memory, and limited is set if it has ruled out any route.
	limit   int64
	limited bool
}

func newSearcher(g *graph, ctx *pass.Context) *searcher {
	return &searcher{graph: g, Context: ctx, limit: ctx.ScratchLimit, live: g.live(), segments: map[ending]*segment{}, blocks: map[*step][]block{}}
}

// search returns the fastest route through the graph, which starts with no steps.
func (s *searcher) search() *route {
	s.routes = make([][]*route, len(s.steps)+1)
	s.routes[len(s.steps)] = []*route{{}}
	for end := len(s.steps); end > 0; end-- {
		last := s.steps[end-1]
		for _, next := range s.best(end) {
			s.leave(next, end, block{s.steps[end-1 : end], cost.Price(cost.RivalTime(last.time, s.Target), s.Always)})
			for _, b := range s.blocks[last] {
				if len(b.steps) <= end && slices.Equal(b.steps, s.steps[end-len(b.steps):end]) {
					s.leave(next, end, b)
				}
			}
			for _, u := range last.updates() {
				s.stream(next, end, u.grid)
			}
		}
		s.routes[end] = nil
	}
	return new(s.home(s.best(0)[0], 0))
}

// best returns the few routes from a place that would be fastest if all had to be at home there, and after those the few
// that are fastest as they are: an earlier launch may take a large field away at no cost.
func (s *searcher) best(at int) []*route {
	fastest := func(time func(*route) float64) []*route {
		times := lo.SliceToMap(s.routes[at], func(r *route) (*route, float64) { return r, time(r) })
		routes := slices.SortedStableFunc(slices.Values(s.routes[at]), func(a, b *route) int { return cmp.Compare(times[a], times[b]) })
		return routes[:min(len(routes), beam)]
	}
	return lo.Union(fastest(func(r *route) float64 { return s.home(r, at).time }), fastest(func(r *route) float64 { return r.time }))
}

func (s *searcher) home(next *route, at int) route {
	return s.follow(next, at, func(*ir.Buffer) bool { return true })
}

// follow returns a route, as yet without steps, that leaves some buffers at home and goes on as another.
func (s *searcher) follow(next *route, at int, home func(*ir.Buffer) bool) route {
	r := route{time: next.time, away: next.away, next: next, twins: next.twins, scratch: next.scratch}
	for i := 0; r.away != (fieldSet{}) && i < len(s.fields); i++ {
		f := s.fields[i]
		if !r.away.has(f) || !home(f.buffer) {
			continue
		}
		r.away.put(f, false)
		if s.live[at].cells[i] == affine.False {
			continue
		}
		if t := transferOf(f, s.live[at].cells[i]); !slices.Contains(r.copies, t) {
			r.copies = append(r.copies, t)
			r.time += cost.Price(cost.Copy(t.words()*t.word.Size(), s.Target), s.Always)
		}
	}
	return r
}

func (s *searcher) offer(at int, r route) {
	i := slices.IndexFunc(s.routes[at], func(other *route) bool { return other.away == r.away })
	if i < 0 {
		s.routes[at] = append(s.routes[at], new(r))
	} else if r.time < s.routes[at][i].time {
		*s.routes[at][i] = r
	}
}

// leave offers a block that ends at a place to the later passes. A buffer that is away stays so if it can, since an
// earlier launch may then make its copy needless, or small.
func (s *searcher) leave(next *route, end int, b block) {
	r := s.follow(next, end, func(buffer *ir.Buffer) bool {
		mayStay := s.wholly(buffer, next.away)
		return slices.ContainsFunc(b.steps, func(st *step) bool {
			return st.wall || slices.Contains(st.uses, buffer) && (!mayStay || !pass.Specialized(st.node))
		})
	})
	r.steps, r.time = len(b.steps), r.time+b.time
	s.offer(end-r.steps, r)
}

// wholly reports whether every byte of a buffer is in some fields.
func (s *searcher) wholly(b *ir.Buffer, fields fieldSet) bool {
	a := s.arrays[b]
	return a != nil && a.whole() && !slices.ContainsFunc(a.fields, func(f *field) bool { return !fields.has(f) })
}

// stream offers each launch over a grid that ends at a place.
func (s *searcher) stream(next *route, end int, g *grid) {
	choice := s.choices[end-1]
	defer s.Choose(*choice)()
	seg := s.emptySegment(ending{s.live[end], g, choice})
	for start := end - 1; start >= 0 && s.choices[start].Stream.Steps >= 0; start-- {
		seg = s.extend(seg, s.steps[start])
		if seg.full {
			return
		}
		for _, plan := range seg.schedules {
			r := s.follow(next, end, func(b *ir.Buffer) bool { return slices.Contains(seg.outside, b) })
			r.start(plan, end-start, cost.StreamPrice(plan.time, end-start, s.Always, s.Choice.Stream))
			if r.scratch > s.limit {
				s.limited = true
				continue
			}
			s.offer(start, r)
		}
	}
}

// start gives a route a first launch, of some steps.
func (r *route) start(plan *schedule, steps int, price float64) {
	r.steps, r.schedule, r.time = steps, plan, r.time+price
	for _, w := range plan.sinks {
		if w.cells == affine.True {
			r.away.put(w.field, w.moves && !r.away.has(w.field))
		}
		if w.moves && !slices.Contains(r.twins, w.field.array) {
			r.twins, r.scratch = append(slices.Clip(r.twins), w.field.array), r.scratch+w.field.buffer.Size
		}
	}
}
