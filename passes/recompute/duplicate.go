package recompute

import (
	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// A producer that several launches read cannot move into one of them, since the others still need its stores. But
// each can compute it again, and then it goes altogether. In a softmax over long rows,
//
//	e = exp(x - peak)
//	total = sum(e)           ⇒      total = sum(exp(x - peak))
//	out = e / total                 out = exp(x - peak) / total
//
// which moves three rows' worth of bytes for five.

// maxReaders bounds the launches that get a copy of one producer.
const maxReaders = 4

// duplicate looks for a producer of which the consumer at a place is the last of several readers. If it pays, it
// gives each of them a copy of that producer, and reports true.
func (l *list) duplicate(at int, mayGoOn func() bool, into map[*ir.Node][]*ir.Node) bool {
	t := l.newTrial(at)
	for place, tries := t.next(at), 0; place >= 0 && l.together(place, at) && tries < maxReaders; place, tries = t.next(place), tries+1 {
		readers := l.readers(place, at)
		if len(readers) < 2 || len(readers) > maxReaders || readers[len(readers)-1] != at || l.Fusions == 0 || !mayGoOn() {
			continue
		}
		copies := l.copies(place, readers)
		if copies == nil {
			continue
		}
		from := l.nodes[place]
		for _, reader := range readers[1:] {
			n, made := l.nodes[reader], copies[reader]
			n.Kernel, n.Args, into[from] = made.Kernel, made.Args, append(into[from], n)
			pass.Commit(n)
			l.note(reader)
		}
		// A command is counted in one launch only.
		first := l.newTrial(readers[0])
		first.taken[place] = nothing
		first.commit(launch{node: copies[readers[0]]}, into)
		return true
	}
	return false
}

// readers returns the places, up to a last one, of the nodes that may read what a producer stores. It returns none if
// a store could not be computed again, or if there are too many to be of use.
func (l *list) readers(place, last int) (readers []int) {
	from := l.nodes[place]
	if !pass.Specialized(from) {
		return nil
	}
	p := producerOf(from, l.Context)
	for _, param := range from.Kernel.Params {
		for _, x := range p.stores[param.Mem] {
			b := abi.BufferOf(from, x.Mem)
			users := between(l.users[b], place+1, last+1)
			if p.sources[x] == nil || len(users) > lookAhead {
				return nil
			}
			for _, user := range users {
				if l.meets(l.nodes[user], false, b, x) {
					readers = with(readers, user)
				}
			}
		}
	}
	return readers
}

// copies returns some readers, by place, with the code of a producer in each; or nil if the producer would still be
// needed, or that does not pay.
func (l *list) copies(place int, readers []int) map[int]*ir.Node {
	from, copies := l.nodes[place], map[int]*ir.Node{}
	var t *trial
	for _, reader := range readers {
		t = l.newTrial(reader)
		if !pass.Specialized(t.node) || !l.together(place, reader) || !t.suits(from) {
			return nil
		}
		t.node, _ = t.inlined(place)
		if t.node == nil || producerOf(t.node, l.Context).large {
			return nil
		}
		t.taken[place] = nothing
		no, _ := t.stale()
		if no != nil {
			return nil
		}
		copies[reader], _ = t.settled(nil)
		if l.fits(copies[reader]) != nil {
			return nil
		}
	}
	t.node, t.others = copies[t.at], copies
	if t.rest(place) != nothing {
		return nil
	}
	apart, time := l.Estimate(from), 0.0
	for _, reader := range readers {
		apart, time = apart+l.Estimate(l.nodes[reader]), time+l.Estimate(copies[reader])
	}
	if !cost.RecomputePays(time, apart, l.Always) {
		return nil
	}
	return copies
}
