// Package bdd holds Boolean functions as reduced ordered binary decision diagrams, so that two
// functions are equal exactly when their references are.
package bdd

// A Ref names a function in a Table.
type Ref int32

// The constant functions.
const (
	False Ref = 0
	True  Ref = 1
)

type node struct {
	level     int32
	low, high Ref
}

// A Table holds functions. Newer variables stand nearer the root, so adding a new condition to an old
// one takes constant time.
type Table struct {
	nodes  []node
	unique map[node]Ref
	cache  map[[3]Ref]Ref
	levels int32
	fuel   int
	// saved is the steps that earlier operations earned and did not take.
	saved int
}

const (
	// stepLimit bounds the work of one operation.
	stepLimit = 4096
	// A table starts with firstSteps, and each operation earns earnedSteps, which keeps the work of all linear.
	firstSteps, earnedSteps = 1 << 16, 8
)

// New returns an empty table.
func New() *Table {
	return &Table{nodes: []node{{}, {}}, unique: map[node]Ref{}, cache: map[[3]Ref]Ref{}, saved: firstSteps}
}

// Var returns a new variable.
func (t *Table) Var() Ref {
	t.levels++
	return t.make(node{t.levels, False, True})
}

func (t *Table) make(n node) Ref {
	if n.low == n.high {
		return n.low
	}
	r, ok := t.unique[n]
	if !ok {
		r = Ref(len(t.nodes))
		t.nodes = append(t.nodes, n)
		t.unique[n] = r
	}
	return r
}

// If returns the function that is g where f holds and h elsewhere. If that takes too long it returns a
// new variable: a function about which nothing is known, so that every conclusion drawn stays true.
func (t *Table) If(f, g, h Ref) Ref {
	t.saved += earnedSteps
	given := min(stepLimit, t.saved)
	t.fuel = given
	r := t.ite(f, g, h)
	t.saved -= given - max(t.fuel, 0)
	if t.fuel < 0 {
		return t.Var()
	}
	return r
}

func (t *Table) ite(f, g, h Ref) Ref {
	switch {
	case f == True || g == h:
		return g
	case f == False:
		return h
	case g == True && h == False:
		return f
	}
	key := [3]Ref{f, g, h}
	if r, ok := t.cache[key]; ok {
		return r
	}
	t.fuel--
	if t.fuel < 0 {
		return False
	}
	level := max(t.nodes[f].level, t.nodes[g].level, t.nodes[h].level)
	f0, f1 := t.branches(f, level)
	g0, g1 := t.branches(g, level)
	h0, h1 := t.branches(h, level)
	r := t.make(node{level, t.ite(f0, g0, h0), t.ite(f1, g1, h1)})
	if t.fuel >= 0 {
		t.cache[key] = r
	}
	return r
}

func (t *Table) branches(f Ref, level int32) (low, high Ref) {
	if n := t.nodes[f]; n.level == level {
		return n.low, n.high
	}
	return f, f
}

// Not returns the negation of f.
func (t *Table) Not(f Ref) Ref { return t.If(f, False, True) }

// And returns the conjunction of f and g.
func (t *Table) And(f, g Ref) Ref { return t.If(f, g, False) }

// Or returns the disjunction of f and g.
func (t *Table) Or(f, g Ref) Ref { return t.If(f, True, g) }

// Implies reports whether g certainly holds wherever f does.
func (t *Table) Implies(f, g Ref) bool { return t.If(f, g, True) == True }
