package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

var testDevice = Device{
	Target:      ir.Target{Name: "test", MaxGroup: 256, MaxLocal: [3]int64{256, 256, 256}},
	MemoryBytes: 1 << 30, MaxAllocBytes: 1 << 28,
}

// relays returns the two unordered chains x ─► a ─► y and z ─► b ─► w, of copies, where a and b are transient.
func relays() Input {
	g := &ir.Graph{}
	in := Input{Device: testDevice, Graph: g.Clone}
	for i, name := range []string{"x", "a", "y", "z", "b", "w"} {
		b := &ir.Buffer{Name: name, Size: 64, Internal: i%3 == 1, NoInit: i%3 == 1}
		g.Buffers, in.Traits = append(g.Buffers, b), append(in.Traits, Traits{Lifetime: lo.Ternary(b.Internal, Transient, Lasting)})
		if i%3 == 0 {
			continue
		}
		n := &ir.Node{Kind: ir.CopyNode, Label: name, Size: 64, Commands: []int{len(g.Nodes)}, Args: []ir.Arg{
			{Kind: ir.PointerArg, Buffer: b}, {Kind: ir.PointerArg, Buffer: g.Buffers[i-1]},
		}}
		if i%3 == 2 {
			n.After = []*ir.Node{g.Nodes[len(g.Nodes)-1]}
		}
		g.Nodes = append(g.Nodes, n)
	}
	return in
}

func eager(t *testing.T, in Input) *Plan {
	t.Helper()
	p, err := Eager(in)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBuffersThatShareAPoolGetAnEdge(t *testing.T) {
	p := eager(t, relays())
	if len(p.Pools) != 1 || !slices.Equal(p.Steps[2].After, []int{1}) {
		t.Errorf("the pools are %v, and the second chain starts after %v", p.Pools, p.Steps[2].After)
	}
}

func TestWhatTheVerifierRefuses(t *testing.T) {
	for want, damage := range map[string]func(*Plan){
		"no edges keep their uses apart": func(p *Plan) { p.Steps[2].After = nil },
		"a and b share memory":           func(p *Plan) { p.Steps[2].After = []int{0} },
		"it has no memory":               func(p *Plan) { p.Buffers = append(p.Buffers, Buffer{Name: "added", Used: true}) },
		"not inside its pool":            func(p *Plan) { p.Pools[0].Bytes-- },
		"no such pool":                   func(p *Plan) { p.Buffers[1].Place.Pool = 1 },
		"is not internal":                func(p *Plan) { p.Buffers[0].Place = &Place{} },
		"no earlier step":                func(p *Plan) { p.Steps[0].After = []int{1} },
		"stage is out of order":          func(p *Plan) { p.Steps[1].Stage = 2 },
		"argument 0 is malformed":        func(p *Plan) { p.Steps[0].Args[0].Buffer = 6 },
		"argument 1 is malformed":        func(p *Plan) { p.Steps[0].Args[1].Offset = 1 },
		"no kernel of a program":         func(p *Plan) { p.Steps[0].Kind = Kernel },
		"not that of its allocation":     func(p *Plan) { p.Conditions.Memory[0]++ },
	} {
		p := eager(t, relays())
		damage(p)
		if err := p.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABufferThatNobodyOwnsIsAnError(t *testing.T) {
	p, g := newPlanner(relays(), Options{})
	g.Buffers = append(g.Buffers, &ir.Buffer{Name: "added", Size: 64})
	g.Nodes[0].Args[1].Buffer = g.Buffers[6]
	if _, err := p.lower(g, p.numbers, nil); err == nil || !strings.Contains(err.Error(), "added was not recorded") {
		t.Error(err)
	}
}
