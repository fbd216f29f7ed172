//go:build linux

package compiler

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/engine/fault"
)

// Bounds of what is kept for a shape, and of the shapes whose sights are kept.
const (
	keptAnswers = 8
	keptSamples = 8
	keptSights  = 4096
)

// An answer is for all windows of a shape whose values meet its guards.
type answer struct {
	Notes  []note
	Guards []guard
	// Plan is the rest of the reply, as plan.c reads it.
	Plan []byte
}

// A guard holds if some values are a constant or, if there is none, the same as some others.
type guard struct {
	Values   span
	Constant []byte
	Others   span
}

func (a answer) admits(values []byte) bool {
	return lo.EveryBy(a.Guards, func(g guard) bool {
		if g.Constant != nil {
			return bytes.Equal(g.Values.of(values), g.Constant)
		}
		return bytes.Equal(g.Values.of(values), g.Others.of(values))
	})
}

// A shelf is what the cache has for a shape.
type shelf struct {
	Answers []answer
	// Samples are the values of earlier windows, which tell what varies.
	Samples [][]byte
	// Pinned are the values that no plan can take as arguments.
	Pinned []span
}

func (s shelf) find(values []byte) (answer, bool) {
	return lo.Find(s.Answers, func(a answer) bool { return a.admits(values) })
}

// sights has what this process has seen of each shape: the values of its latest windows, and which are pinned.
type sights struct {
	sync.Mutex
	shapes map[string]*shelf
}

// see notes a window's values. It returns those of earlier ones, and whether one plan would serve this and any of them.
func (s *sights) see(shape string, values []byte, pinned []span) (earlier [][]byte, repeats bool) {
	s.Lock()
	defer s.Unlock()
	if s.shapes[shape] == nil {
		if s.shapes == nil || len(s.shapes) == keptSights {
			s.shapes = map[string]*shelf{}
		}
		s.shapes[shape] = &shelf{}
	}
	seen := s.shapes[shape]
	if pinned != nil {
		seen.Pinned = pinned
	}
	earlier, seen.Samples = seen.Samples, latest(append(slices.Clip(seen.Samples), values), keptSamples)
	return earlier, slices.ContainsFunc(earlier, func(other []byte) bool {
		return lo.EveryBy(seen.Pinned, func(p span) bool { return bytes.Equal(p.of(values), p.of(other)) })
	})
}

func latest[T any](list []T, count int) []T { return list[max(len(list)-count, 0):] }

// judge returns the reply to a question for a plan.
func (s *server) judge(ctx context.Context, w *window) (reply writer) {
	var notes []note
	if w.folder != "" {
		if err := s.workshop.record(ctx, w); err != nil {
			notes = append(notes, note{"not-recorded", fmt.Sprintf("%s are not recorded: %s", w, fault.Gist(err))})
		}
	}
	a, ready := s.decide(ctx, w)
	reply.notes(append(notes, a.Notes...))
	if reply.flag(ready) {
		reply.guards(a.Guards)
		reply = append(reply, a.Plan...)
	}
	return reply
}

// decide returns the answer for a window, unless it is too early to tell whether one is worth making.
func (s *server) decide(ctx context.Context, w *window) (_ answer, ready bool) {
	if w.mode == "never" || w.launches() < 2 {
		return asGiven(w), true
	}
	shape, kept := w.shape(), shelf{}
	entry := cache.For("window", shape, frontEnd())
	entry.Load(&kept)
	earlier, repeats := s.sights.see(shape, w.values, kept.Pinned)
	if a, ok := kept.find(w.values); ok || !repeats && !w.now {
		return a, ok
	}
	var a answer
	err := s.workshop.use(ctx, shape, func(ctx context.Context) error {
		var found bool
		kept = shelf{}
		entry.Load(&kept)
		a, found = kept.find(w.values)
		if found { // another process has been at it
			return nil
		}
		kept.Samples = slices.Concat(kept.Samples, earlier, [][]byte{w.values})
		made, err := s.workshop.compile(ctx, w, kept.Samples)
		if err != nil {
			return err
		}
		a = made.answer
		s.sights.see(shape, w.values, made.pinned)
		if !made.chancy {
			entry.Store(shelf{latest(append(kept.Answers, a), keptAnswers), thinned(kept.Samples), made.pinned})
		}
		return nil
	})
	if err != nil {
		a = asGiven(w)
		a.Notes = []note{{"not-compiled", fmt.Sprintf("%s run unfused: %s", w, fault.Gist(err))}}
	}
	return a, true
}

// thinned returns a few different samples, the first among them.
func thinned(samples [][]byte) [][]byte {
	distinct := lo.UniqBy(samples, func(s []byte) string { return string(s) })
	return slices.Concat(distinct[:1], latest(distinct[1:], keptSamples))
}
