//go:build linux

package compiler

import (
	"encoding/binary"
	"errors"
)

// The encoding is that of bytes.h. A text for the layer ends in a NUL, so that C can use it where it lies.
const (
	protocol = 2
	word     = 8
)

var errMalformed = errors.New("the layer's message is malformed")

// A reader gives zeros once it has gone bad, so that its user need only check at the end.
type reader struct {
	data []byte
	bad  bool
}

func (r *reader) take(size uint64) []byte {
	r.bad = r.bad || size > uint64(len(r.data))/word*word
	if r.bad {
		return nil
	}
	taken := r.data[:size:size]
	r.data = r.data[padded(int(size)):]
	return taken
}

func padded(size int) int { return (size + word - 1) / word * word }

func (r *reader) number() int64 {
	data := r.take(word)
	if r.bad {
		return 0
	}
	return int64(binary.NativeEndian.Uint64(data))
}

// below reads a number that must be less than a limit.
func (r *reader) below(limit int) int {
	n := r.number()
	r.bad = r.bad || n < 0 || n >= int64(limit)
	if r.bad {
		return 0
	}
	return int(n)
}

// count reads the length of a list, which cannot have more items than there are words left.
func (r *reader) count() int { return r.below(len(r.data) / word) }

func (r *reader) bytes() []byte { return r.take(uint64(r.number())) }
func (r *reader) text() string  { return string(r.bytes()) }

type writer []byte

func (w *writer) number(numbers ...int64) {
	for _, n := range numbers {
		*w = binary.NativeEndian.AppendUint64(*w, uint64(n))
	}
}

func (w *writer) count(n int) { w.number(int64(n)) }

// flag writes a truth value, and returns it.
func (w *writer) flag(set bool) bool {
	if set {
		w.number(1)
	} else {
		w.number(0)
	}
	return set
}

func (w *writer) bytes(data []byte) {
	w.count(len(data))
	*w = append(append(*w, data...), make([]byte, padded(len(data))-len(data))...)
}

func (w *writer) text(s string) { w.bytes([]byte(s + "\x00")) }

// A note is a remark for the report.
type note struct{ Code, Message string }

func (w *writer) notes(notes []note) {
	w.count(len(notes))
	for _, n := range notes {
		w.text(n.Code)
		w.text(n.Message)
	}
}
