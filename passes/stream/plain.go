package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// A command that is not streamed is still fused, or recomputed, by the passes that follow, and a stream must beat that.
// So the driver tries those passes on a copy of the graph, and their launches are cut into blocks of steps that none
// straddles. Launches that do commands {0, 2}, {1} and {3, 4} give the blocks 0 to 2 and 3 to 4. The search may then take a
// block, at its estimated time, wherever the same steps come in the same order.
//
// A launch that leaves a buffer's contents in its twin counts on another to bring them back, which a stream may replace.
// So a block pays for a copy of what it flips. Only all the steps that were tried, as one block, do not.

// A block is some steps in a row, with what they cost once they are fused.
type block struct {
	steps []*step
	time  float64
}

const (
	// trialNodes bounds the part of a long graph that is tried. That starts a lead of some nodes before the first stream.
	trialNodes, trialLead = 256, 16
)

// learnPlain finds the blocks around a place in the graph.
func (s *searcher) learnPlain(g *ir.Graph, at int) {
	start := max(min(at-trialLead, len(g.Nodes)-trialNodes), 0)
	part := s.Subgraph(g, g.Nodes[start:min(start+trialNodes, len(g.Nodes))])
	// What starts at each step ends no sooner than at reach, and takes some time.
	reach, times := make([]int, len(part.Nodes)), make([]float64, len(part.Nodes))
	whole := block{steps: s.steps[start:][:len(reach)]}
	launches := s.Try(part)
	if launches == nil {
		return
	}
	for _, launch := range launches {
		time := s.rival(launch)
		whole.time += time
		if len(launch.Commands) == 0 { // a copy to or from a twin
			continue
		}
		first := slices.Min(launch.Commands)
		reach[first] = max(reach[first], slices.Max(launch.Commands))
		times[first] += time
		if launch.Flips > 0 {
			times[first] += cost.Copy(launch.Flips, s.Target)
		}
	}
	s.learn(whole)
	var b block
	for i, end := 0, 0; i < len(reach); i++ {
		b.steps, b.time, end = append(b.steps, whole.steps[i]), b.time+times[i], max(end, reach[i])
		if end <= i {
			s.learn(b)
			b = block{}
		}
	}
}

// rival returns the price of a launch. One that does some commands in a row, in place of as many trips through memory,
// moves no more than their stream would; it keeps its low estimate, so that a stream must be clearly faster.
func (s *searcher) rival(l pass.Launch) float64 {
	if count := len(l.Commands); count > 1 && l.Flips == 0 && slices.Max(l.Commands)-slices.Min(l.Commands) < count {
		return cost.Price(l.Time, s.Always)
	}
	return cost.Price(cost.RivalTime(l.Time, s.Target), s.Always)
}

func (s *searcher) learn(b block) {
	last := b.steps[len(b.steps)-1]
	if !slices.ContainsFunc(s.blocks[last], func(other block) bool { return slices.Equal(other.steps, b.steps) }) {
		s.blocks[last] = append(s.blocks[last], b)
	}
}
