package affine

import "encoding/binary"

// A Walker visits forms and conditions, and all that they are made of, each once.
type Walker struct {
	// Leaves holds the Variables, Unknowns and Symbols met so far.
	Leaves []*Atom
	text   []byte
	seen   map[any]int64
}

// Shape returns a string that is equal for two walks, in any spaces, if they met the same structure.
func (w *Walker) Shape() string { return string(w.text) }

func (w *Walker) write(numbers ...int64) {
	for _, n := range numbers {
		w.text = binary.AppendVarint(w.text, n)
	}
}

// first writes a reference to x, and reports whether x is new.
func (w *Walker) first(x any) bool {
	if w.seen == nil {
		w.seen = map[any]int64{}
	}
	n, old := w.seen[x]
	w.write(n)
	if !old {
		w.seen[x] = int64(len(w.seen) + 1)
	}
	return !old
}

// Forms visits forms.
func (w *Walker) Forms(forms ...Form) *Walker {
	for _, f := range forms {
		w.write(f.Const, int64(len(f.Terms)))
		for _, t := range f.Terms {
			w.write(t.Times)
			w.atom(t.Atom)
		}
	}
	return w
}

func (w *Walker) atom(a *Atom) {
	if !w.first(a) {
		return
	}
	switch w.write(int64(a.Kind), a.Lo, a.Hi, a.Divisor); a.Kind {
	case Quotient:
		w.Forms(a.Of)
	case Choice:
		w.Cond(a.If).Forms(a.Of, a.Else)
	case Symbol:
		w.write(int64(a.Number))
		w.Leaves = append(w.Leaves, a)
	default:
		w.Leaves = append(w.Leaves, a)
	}
}

// Cond visits a condition.
func (w *Walker) Cond(c *Cond) *Walker {
	if w.first(c) {
		w.write(int64(c.Relation), int64(len(c.Parts)))
		w.Forms(c.Form)
		for _, p := range c.Parts {
			w.Cond(p)
		}
	}
	return w
}
