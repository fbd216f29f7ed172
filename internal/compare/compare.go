// Package compare runs a graph file two ways, and compares the results bit for bit.
package compare

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// runs is two, since the second starts from what the first left, internal buffers included.
const runs = 2

// A Difference is the first value that differs.
type Difference struct {
	Run     int    `json:"run"`
	Buffer  string `json:"buffer"`
	Element int    `json:"element"`
	Lane    int    `json:"lane"`
	Fused   string `json:"fused"`
	Unfused string `json:"unfused"`
	// Count is the number of values in the buffer that differ.
	Count int `json:"count"`

	vector bool
}

func (d *Difference) Error() string {
	place := fmt.Sprintf("%s[%d]", d.Buffer, d.Element)
	if d.vector {
		place += fmt.Sprintf(".s%x", d.Lane)
	}
	return fmt.Sprintf("after run %d, %s is %s fused and %s unfused; %d of its values differ", d.Run, place, d.Fused, d.Unfused, d.Count)
}

// A Result is what a comparison found.
type Result struct {
	First *Difference // nil if there is none
	// Warnings has one for each buffer in which more than half the values are NaN.
	Warnings []ir.Remark
}

// Runs runs each of two executables of a file from its first contents, and compares the buffers that are
// not internal after each run. Any NaN equals any other.
func Runs(ctx context.Context, f *graphfile.File, q *fusec.Queue, fused, unfused *fusec.Executable) (r Result, err error) {
	var kept [][]byte
	err = observe(ctx, f, q, fused, func(_ int, _ *graphfile.Buffer, data []byte) { kept = append(kept, data) })
	if err != nil {
		return r, err
	}
	err = observe(ctx, f, q, unfused, func(run int, b *graphfile.Buffer, want []byte) {
		t, _ := number.TypeNamed(b.Type)
		if d := differ(t, kept[0], want); d != nil && r.First == nil {
			d.Run, d.Buffer, r.First = run, b.Name, d
		}
		if mostlyNaN(t, want) && !slices.ContainsFunc(r.Warnings, func(w ir.Remark) bool { return w.Buffer == b.Name }) {
			r.Warnings = append(r.Warnings, remark.MostlyNaN.With(&ir.Buffer{Name: b.Name}).About())
		}
		kept[0], kept = nil, kept[1:]
	})
	return r, err
}

func observe(ctx context.Context, f *graphfile.File, q *fusec.Queue, x *fusec.Executable, see func(run int, b *graphfile.Buffer, data []byte)) error {
	if err := f.Initialize(ctx); err != nil {
		return err
	}
	for run := 1; run <= runs; run++ {
		if _, err := q.SubmitContext(ctx, x); err != nil {
			return err
		}
		for _, b := range f.Buffers {
			if b.Internal {
				continue
			}
			data, err := b.Read(ctx)
			if err != nil {
				return err
			}
			see(run, b, data)
		}
	}
	return q.Wait(ctx)
}

func differ(t number.Type, got, want []byte) (d *Difference) {
	if bytes.Equal(got, want) {
		return nil
	}
	size, isFloat := int(t.LaneSize()), t.IsFloat()
	show := func(lane []byte) string {
		bits := slices.Clone(lane)
		slices.Reverse(bits)
		return fmt.Sprintf("%v (%#x)", number.Get(lane, t.Scalar), bits)
	}
	for i := range len(want) / size {
		x, y := got[i*size:(i+1)*size], want[i*size:(i+1)*size]
		if bytes.Equal(x, y) || isFloat && math.IsNaN(number.GetFloat(x)) && math.IsNaN(number.GetFloat(y)) {
			continue
		}
		if d == nil {
			d = &Difference{Element: i / t.Lanes, Lane: i % t.Lanes, Fused: show(x), Unfused: show(y), vector: t.Lanes > 1}
		}
		d.Count++
	}
	return d
}

func mostlyNaN(t number.Type, data []byte) bool {
	if !t.IsFloat() {
		return false
	}
	size, count := int(t.LaneSize()), 0
	for lane := range slices.Chunk(data, size) {
		if math.IsNaN(number.GetFloat(lane)) {
			count++
		}
	}
	return 2*count > len(data)/size
}
