package ssa

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/fusec/fusec/ir"
)

// A table finds a pure value by all that decides it. Every pass looks up every value here, and a map would
// hold a copy of all that as its key, which was a third of the memory that the passes allocate.
type table struct {
	slots []slot // a power of two of them, at most half in use
	used  int
}

type slot struct {
	hash  uint64 // never 0 in use
	value *ir.Value
}

var seed = maphash.MakeSeed()

// find returns the place of the value that equals v. If that holds nil, the caller fills it before the next call.
func (t *table) find(v *ir.Value) **ir.Value {
	if 2*t.used >= len(t.slots) {
		t.grow(max(2*len(t.slots), 64))
	}
	key := struct {
		kind uint64
		n    int64
		mem  *ir.Memory
		args [3]*ir.Value
	}{kind: uint64(v.Op)<<32 | uint64(v.Type), n: v.Int, mem: v.Mem}
	copy(key.args[:], v.Args)
	hash := maphash.Comparable(seed, key) | 1<<63
	for i := hash; ; i++ {
		s := &t.slots[i&uint64(len(t.slots)-1)]
		if s.hash == 0 {
			s.hash, t.used = hash, t.used+1
			return &s.value
		}
		if s.hash == hash && equal(s.value, v) {
			return &s.value
		}
	}
}

func equal(v, w *ir.Value) bool {
	return v.Op == w.Op && v.Type == w.Type && v.Int == w.Int && v.Mem == w.Mem && v.Guard == w.Guard &&
		v.Name == w.Name && v.Sight == w.Sight && slices.Equal(v.Args, w.Args)
}

// reserve makes room for some more values.
func (t *table) reserve(values int) {
	if size := 1 << bits.Len(uint(2*(t.used+values))); size > len(t.slots) {
		t.grow(size)
	}
}

func (t *table) grow(size int) {
	old := t.slots
	t.slots = make([]slot, size)
	for _, s := range old {
		for i := s.hash; s.hash != 0; i++ {
			if free := &t.slots[i&uint64(len(t.slots)-1)]; free.hash == 0 {
				*free, s = s, slot{}
			}
		}
	}
}
