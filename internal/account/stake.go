package account

import (
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// What is at stake in a remark follows from its class and from the launches that are left, so no pass has to say.
//
// Two launches that stay apart both move the bytes that they share, where one launch would move them once, and not at
// all if they are internal. If the first writes 4 MiB of t and the second reads them, 4 MiB are at stake, or 8 if t is
// internal. For a kernel that runs unfused, that is summed over its neighbours. For an internal buffer that keeps its
// memory, it is all that moves of the buffer.

type scales struct {
	*Recorder
	graph    *ir.Graph
	loads    map[*ir.Node]*Load
	launchOf map[int]*ir.Node // by command
	// unfused is by the name of a kernel, and users by buffer.
	unfused map[string]int64
	users   map[int32][]Moved
	shares  map[[2]*Load]int64
}

func (r *Recorder) weigh(g *ir.Graph, loads map[*ir.Node]*Load) {
	entries := r.passes.Entries()
	if len(entries) == 0 {
		return
	}
	s := &scales{r, g, loads, map[int]*ir.Node{}, map[string]int64{}, map[int32][]Moved{}, map[[2]*Load]int64{}}
	for n, load := range loads {
		s.add(n, load)
	}
	for _, e := range entries {
		switch e.Reason.Class {
		case remark.Apart, remark.Asked:
			e.Bytes = s.apart(e.Cases)
		case remark.Unfused:
			e.Bytes = s.alone(e.Cases)
		case remark.Kept:
			e.Bytes = s.kept(e.Reason.Buffer)
		}
	}
}

func (s *scales) add(n *ir.Node, load *Load) {
	for _, c := range n.Commands {
		s.launchOf[c] = n
	}
	for _, m := range load.Moved {
		if b := s.graph.Buffers[m.Buffer]; b.Internal || b.Scratch != nil {
			s.users[m.Buffer] = append(s.users[m.Buffer], m)
		}
	}
	for _, before := range n.After {
		if load.Assumed {
			s.unfused[n.Kernel.Name] += s.shared(before, n)
		}
		if other := s.loads[before]; other != nil && other.Assumed && (!load.Assumed || before.Kernel.Name != n.Kernel.Name) {
			s.unfused[before.Kernel.Name] += s.shared(before, n)
		}
	}
}

// shared returns the bytes that would not move if two nodes were one launch.
func (s *scales) shared(first, second *ir.Node) int64 {
	pair := [2]*Load{s.loads[first], s.loads[second]}
	if first == second || pair[0] == nil || pair[1] == nil {
		return 0
	}
	bytes, ok := s.shares[pair]
	if ok {
		return bytes
	}
	earlier := map[int32]Moved{}
	for _, x := range pair[0].Moved {
		earlier[x.Buffer] = x
	}
	for _, y := range pair[1].Moved {
		x := earlier[y.Buffer]
		read, written := min(max(x.Read, x.Written), y.Read), min(x.Written, y.Written)
		if s.graph.Buffers[y.Buffer].Internal {
			written = min(x.Written, max(y.Read, y.Written))
		}
		bytes += read + written
	}
	s.shares[pair] = bytes
	return bytes
}

func (s *scales) apart(cases [][2]int) (bytes int64) {
	counted := map[[2]*ir.Node]bool{}
	for _, c := range cases {
		if pair := [2]*ir.Node{s.launchOf[c[0]], s.launchOf[c[1]]}; !counted[pair] {
			counted[pair] = true
			bytes += s.shared(pair[0], pair[1])
		}
	}
	return bytes
}

// alone goes by the kernel's name, since equal launches are remarked on only once.
func (s *scales) alone(cases [][2]int) int64 {
	if len(cases) == 0 {
		return 0
	}
	n := s.launchOf[cases[0][0]]
	if n == nil || n.Kernel == nil {
		return 0
	}
	return s.unfused[n.Kernel.Name]
}

func (s *scales) kept(b *ir.Buffer) (bytes int64) {
	place, ok := s.places[b]
	if !ok && b != nil { // a range that could not be made a buffer
		place, ok = s.places[b.Parent]
	}
	if !ok {
		return 0
	}
	for _, m := range s.users[place] {
		bytes += min(m.Read, b.Size) + min(m.Written, b.Size)
	}
	return bytes
}
