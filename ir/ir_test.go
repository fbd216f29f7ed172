package ir_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/fusec/fusec/ir"
)

const sample = `buffer b0 "x \"y\"" size=64 internal noinit temporary scope=group
buffer b1 "out" size=64
kernel k0 "sum" math="-cl-mad-enable" {
  memory m0 "x" global align=4
  memory m1 "table" constant size=4 align=4 init=0000803f
  param "x" m0
  param "n" i32
  v0 = const i64
  v1 = param i32 int=1
  v2 = const i32 int=-1
  v3 = load f32 v0 mem=m1 file="a b.cl" line=3
  v4 = loop void v7 int=2 {
    v5 = phi i32 v1 v8
    v6 = phi f32 v3 v9
    v7 = lts bool v2 v5
    v8 = add i32 v5 v2
    v9 = call f32 v6 v5 name="pown(float,int)" sight="33"
  }
  v10 = result f32 v4 v6
  v11 = eq bool v1 v2
  v12 = store void v0 v10 mem=m0 if=v11 volatile
}
node n0 fill size=64 args=b0+0,bytes:00000000 label="clear"
node n1 kernel code=k0 global=8,2 local=4,1 offset=0,1 args=b0+4,load:4:b1+8 after=n0 commands=1,2 alone
node n2 copy size=32 element=4 args=b1+0,b0+16 after=n1
node n3 barrier after=n2
`

func TestPrintsWhatItParsed(t *testing.T) {
	g, err := ir.Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	if got := g.String(); got != sample {
		t.Errorf("got\n%s", got)
	}
	k := g.Nodes[1].Kernel
	clone := k.Clone()
	if again, err := ir.ParseKernel(clone.String()); err != nil || again.String() != k.String() {
		t.Errorf("the kernel's clone does not print and parse as the kernel: %v", err)
	}
	clone.Body[4].Body[0].Args[1].Op = ir.OpSub
	if g.String() != sample {
		t.Error("changing a clone changed the kernel")
	}
}

func TestRefusesBrokenText(t *testing.T) {
	for _, c := range [][3]string{
		{"add i32 v5 v2", "add i32 v5 v0", "v8 (add): its types"},
		{"add i32 v5 v2", "add i32 v5", "has 1 operands, not 2"},
		{"add i32 v5 v2", "add i32 v5 v2 if=v7", "guard is not allowed"},
		{"lts bool v2 v5", "lts bool v2 v8", "operand 1 is not defined here"},
		{"store void v0 v10", "store void v0 v6", "operand 1 is not defined here"},
		{"v0 v10 mem=m0", "v0 v10 mem=m1", "v12 (store)"},
		{"phi f32 v3 v9", "phi f32 v5 v9", "first value is inside"},
		{"result f32 v4 v6", "result f32 v4 v3", "a value of its body"},
		{"pown(float,int)", "pown(float2,int)", "v9 (call)"},
		{"const i32 int=-1", "const i32 int=4294967295", "v2 (const)"},
		{"v11 = eq", "v11 = equal", `line 20: "equal" is not an operation`},
		{"v11 = eq", "v10 = eq", "v10 is defined twice"},
		{"if=v11", "if=v99", "v99 is used but not defined"},
		{"local=4,1", "local=3,1", "does not divide"},
		{"load:4:b1+8", "load:4:b1+62", "points outside out"},
		{"b0+4,load:4:b1+8", "b0+4", "1 arguments for 2 parameters"},
		{"b0+4,", "local:4,", "does not suit parameter x"},
		{"args=b1+0,b0+16", "args=b0+0,b0+16", "overlap"},
		{"fill size=64", "fill size=62", "multiple of its pattern"},
		{"node n3 barrier", "node n3 barrier wide", "unexpected wide"},
	} {
		if _, err := ir.Parse(strings.Replace(sample, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestSort(t *testing.T) {
	a, b, c := &ir.Node{Label: "a"}, &ir.Node{Label: "b"}, &ir.Node{Label: "c"}
	a.After, b.After = []*ir.Node{b}, []*ir.Node{c}
	g := &ir.Graph{Nodes: []*ir.Node{a, b, c}}
	if err := g.Sort(); err != nil || g.Nodes[0] != c || g.Nodes[2] != a {
		t.Errorf("got %v, %v", g.Nodes, err)
	}
	c.After = []*ir.Node{a}
	if cycle, ok := errors.AsType[*ir.CycleError](g.Sort()); !ok || !strings.HasSuffix(cycle.Error(), "c -> b -> a -> c") {
		t.Errorf("got %v", cycle)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("buffer b0 \"x\" size=64 exposed scratch=0:16,32:48\nbuffer b1 \"y\" size=16 internal in=b0+32\n" +
		"kernel k0 \"k\" program=1 opaque=\"why\" {\n}\nnode n0 kernel code=k0 global=1 args=null,local:4,bytes:01:2\nnode n1 host args=b0+0 after=n0\n")
	f.Add(`kernel k0 "k" std="CL2.0" {
  memory m0 "t" local size=16 align=16
  v0 = local_id i64 int=0
  v1 = load f32x4 v0 mem=m0
  v2 = store void v0 v1 mem=m0
}
node n0 kernel code=k0 global=1 local=1`)
	f.Fuzz(func(t *testing.T, text string) {
		g, err := ir.Parse(text)
		if err != nil {
			return
		}
		if again, err := ir.Parse(g.String()); err != nil || again.String() != g.String() {
			t.Errorf("what was printed does not parse to the same: %v\n%s", err, g)
		}
	})
}
