package provenance

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// A distance can also pass from one kernel to another, through a buffer. The first then lets addresses escape,
// and the second has an offset that comes from memory:
//
//	d[0] = b - a;            a and b escape
//	a[d[0] + i] = 7;         a is indexed by what was loaded, and this may be b[i]

// Escaping returns the memories whose addresses, or numbers made from them, a kernel may leave in a buffer.
func Escaping(k *ir.Kernel) map[*ir.Memory]bool {
	addressed := map[*ir.Memory]bool{}
	for v := range ir.Walk(k.Body) {
		if v.Op == ir.OpAddr {
			addressed[v.Mem] = true
		}
	}
	if len(addressed) == 0 {
		return nil
	}
	t := Find(k)
	leaks := func(v *ir.Value) bool {
		return v.Op.IsAccess() && v.Space() == ir.Global && t.most(v.Args[1:]) == tainted
	}
	if !k.Any(leaks) {
		return nil
	}
	return addressed
}

// IndexedBy returns the memories that a kernel accesses at offsets that descend from some source values,
// directly or through its own arrays.
func IndexedBy(k *ir.Kernel, source func(*ir.Value) bool) map[*ir.Memory]bool {
	derived, holds, indexed := map[*ir.Value]bool{}, map[*ir.Memory]bool{}, map[*ir.Memory]bool{}
	isDerived := func(v *ir.Value) bool { return derived[v] }
	for changed := true; changed; {
		changed = false
		for v := range ir.Walk(k.Body) {
			follows := slices.ContainsFunc(v.Args, isDerived)
			if v.Op.IsAccess() {
				follows = holds[v.Mem] || slices.ContainsFunc(v.Args[1:], isDerived)
				holds[v.Mem] = follows
			}
			if !derived[v] && (follows || source(v)) {
				derived[v], changed = true, true
			}
		}
	}
	for v := range ir.Walk(k.Body) {
		if v.Op.IsAccess() && derived[v.Args[0]] {
			indexed[v.Mem] = true
		}
	}
	return indexed
}
