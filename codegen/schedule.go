package codegen

import (
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Scheduling turns the flat list of guarded values back into nested ifs. A guard is split into literals,
// which give a path down the tree of ifs; a pure value goes as far down as all its users are.

type path []ssa.Literal

// A block is a list of statements: the body of the kernel, of a loop, or of an if.
type block struct {
	parent     *block
	condition  ssa.Literal // of an if
	statements []statement
	// early holds the variables of a kernel's or loop's body that outlive the if in which they are set.
	early []*ir.Value
}

// A statement computes a value, with a body if that is a loop; or is an if; or starts a loop's next iteration.
type statement struct {
	value *ir.Value
	body  *block
	again *ir.Value
}

type schedule struct {
	root     *block
	position map[*ir.Value]int
	loopOf   map[*ir.Value]*ir.Value
	results  map[*ir.Value][]*ir.Value // by loop, and by the value that they take from it
	paths    map[*ir.Value]path
	uses     map[*ir.Value]int
	inlined  map[*ir.Value]bool
	early    map[*ir.Value]bool
	home     map[*ir.Value]*block
	bodyOf   map[*ir.Value]*block // by loop
}

func newSchedule(body []*ir.Value, inlinable func(*ir.Value) bool) *schedule {
	s := &schedule{
		position: map[*ir.Value]int{}, loopOf: map[*ir.Value]*ir.Value{}, results: map[*ir.Value][]*ir.Value{},
		paths: map[*ir.Value]path{}, uses: map[*ir.Value]int{}, inlined: map[*ir.Value]bool{},
		early: map[*ir.Value]bool{}, home: map[*ir.Value]*block{}, bodyOf: map[*ir.Value]*block{},
	}
	for v := range ir.Walk(body) {
		s.position[v] = len(s.position)
		for _, inner := range v.Body {
			s.loopOf[inner] = v
		}
		if v.Op == ir.OpResult {
			s.results[v.Args[0]] = append(s.results[v.Args[0]], v)
			s.results[v.Args[1]] = append(s.results[v.Args[1]], v)
		}
	}
	s.findPaths(body, nil)
	depth := map[*ir.Value]int{}
	for v := range ir.Walk(body) {
		for _, a := range v.Args {
			depth[v] = max(depth[v], depth[a])
		}
		s.inlined[v] = v.Op == ir.OpConst || v.Op == ir.OpParam || s.uses[v] == 1 && inlinable(v) && depth[v] < expressionDepth
		depth[v]++
		if !s.inlined[v] || len(v.Args) == 0 {
			depth[v] = 0
		}
		if len(s.results[v]) > 0 && v.Op != ir.OpConst && v.Op != ir.OpParam {
			s.inlined[v] = false
		}
	}
	s.root = s.build(body, nil, nil)
	return s
}

const expressionDepth = 3

// need notes that v is used, inside a loop or at the top, wherever p holds.
func (s *schedule) need(v, loop *ir.Value, p path) {
	for ; s.loopOf[v] != loop; loop = s.loopOf[loop] {
		p = s.paths[loop]
		s.uses[v]++ // so that it is computed once, before the loop
	}
	if old, ok := s.paths[v]; ok {
		n := 0
		for n < min(len(p), len(old)) && p[n] == old[n] {
			n++
		}
		p = p[:n]
	}
	s.paths[v] = p
	s.uses[v]++
}

// needPath notes that each literal of p is tested where those before it hold.
func (s *schedule) needPath(p path, loop *ir.Value) {
	for i, l := range p {
		s.need(l.Value, loop, p[:i])
		s.uses[l.Value]++ // an if may be opened more than once
	}
}

// findPaths goes from users to what they use.
func (s *schedule) findPaths(body []*ir.Value, loop *ir.Value) {
	if loop != nil {
		again := path(ssa.Literals(loop.Args[0]))
		s.needPath(again, loop)
		for _, v := range body {
			if v.Op == ir.OpPhi {
				s.need(v.Args[0], s.loopOf[loop], s.paths[loop])
				s.need(v.Args[1], loop, again)
			}
		}
		for _, result := range s.results[loop] {
			s.need(result.Args[1], loop, nil)
		}
	}
	for _, v := range slices.Backward(body) {
		p := s.paths[v]
		if late := slices.IndexFunc(p, func(l ssa.Literal) bool { return s.position[l.Value] >= s.position[v] }); late >= 0 {
			p = p[:late]
		}
		if v.Op.Guarded() && (v.Guard != nil || !v.Op.Pure()) {
			p = ssa.Literals(v.Guard)
		}
		switch s.paths[v] = p; {
		case v.Op == ir.OpLoop:
			s.needPath(p, loop)
			s.findPaths(v.Body, v)
		case v.Op == ir.OpPhi, v.Op == ir.OpResult, v.Op.Pure() && s.uses[v] == 0:
		default:
			s.needPath(p, loop)
			for i, a := range v.Args {
				s.need(a, loop, s.armPath(v, i))
			}
		}
	}
}

// armPath returns where v uses an operand. A costly arm of a select is computed only where it is chosen.
func (s *schedule) armPath(v *ir.Value, i int) path {
	p := s.paths[v]
	if budget := cheapArm; v.Op != ir.OpSelect || i == 0 || cheap(v.Args[i], &budget) {
		return p
	}
	chosen := ssa.Literals(v.Args[0])
	if i == 2 {
		chosen = slices.DeleteFunc(chosen, func(l ssa.Literal) bool { return slices.Contains(p, l) })
		if len(chosen) != 1 {
			chosen = []ssa.Literal{{Value: v.Args[0]}}
		}
		chosen[0].Negated = !chosen[0].Negated
	}
	for _, l := range chosen {
		if !slices.Contains(p, l) {
			p = append(slices.Clip(p), l)
		}
	}
	return p
}

const cheapArm = 12

// cheap reports whether v takes only a few plain operations beyond what is loaded or chosen before it.
func cheap(v *ir.Value, budget *int) bool {
	if !v.Op.Pure() || v.Op == ir.OpSelect || len(v.Args) == 0 || v.Type.IsInt() && v.Op != ir.OpCall {
		return true
	}
	*budget--
	if *budget < 0 || v.Op == ir.OpCall || v.Op == ir.OpFDiv {
		return false
	}
	return !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !cheap(a, budget) })
}

// build makes the block of the kernel or of a loop.
func (s *schedule) build(body []*ir.Value, loop *ir.Value, parent *block) *block {
	open := []*block{{parent: parent}}
	s.bodyOf[loop] = open[0]
	enter := func(p path) *block {
		for i, l := range p {
			if i+1 == len(open) || open[i+1].condition != l {
				s.use(l.Value, open[i])
				inner := &block{parent: open[i], condition: l}
				open[i].statements, open = append(open[i].statements, statement{body: inner}), append(open[:i+1], inner)
			}
		}
		return open[len(p)]
	}
	for _, v := range body {
		if s.inlined[v] || v.Op == ir.OpPhi || v.Op == ir.OpResult || v.Op.Pure() && s.uses[v] == 0 {
			continue
		}
		b, st := enter(s.paths[v]), statement{value: v}
		at, level := len(b.statements), len(s.paths[v])+1
		if level < len(open) && v.Op.Pure() && !s.dependsOn(v, open[level]) {
			at-- // before the if that is open, which can then go on
		} else {
			open = open[:level]
		}
		if v.Op == ir.OpLoop {
			s.usePhis(v, 0, b)
			st.body = s.build(v.Body, v, b)
			for _, result := range s.results[v] {
				s.home[result] = b
			}
		} else {
			s.useAll(v.Args, b)
		}
		s.home[v], b.statements = b, slices.Insert(b.statements, at, st)
	}
	if loop != nil {
		b := enter(ssa.Literals(loop.Args[0]))
		s.usePhis(loop, 1, b)
		b.statements = append(b.statements, statement{again: loop})
	}
	return open[0]
}

func (b *block) inside(outer *block) bool {
	for b != nil && b != outer {
		b = b.parent
	}
	return b != nil
}

// dependsOn reports whether v uses something that is computed inside a block.
func (s *schedule) dependsOn(v *ir.Value, b *block) bool {
	return slices.ContainsFunc(v.Args, func(a *ir.Value) bool {
		return s.inlined[a] && s.dependsOn(a, b) || s.home[a].inside(b)
	})
}

func (s *schedule) usePhis(loop *ir.Value, operand int, in *block) {
	for _, v := range loop.Body {
		if v.Op == ir.OpPhi {
			s.use(v.Args[operand], in)
		}
	}
}

func (s *schedule) useAll(values []*ir.Value, in *block) {
	for _, v := range values {
		s.use(v, in)
	}
}

// use notes that a block reads v, and has v declared early if it is out of scope there.
func (s *schedule) use(v *ir.Value, in *block) {
	switch home := s.home[v]; {
	case s.inlined[v]:
		s.useAll(v.Args, in)
	case home != nil && !s.early[v] && !in.inside(home):
		body := s.bodyOf[s.loopOf[v]]
		s.early[v], body.early = true, append(body.early, v)
	}
}
