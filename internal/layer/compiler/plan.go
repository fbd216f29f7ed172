//go:build linux

package compiler

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/ir"
)

// The kinds of step and of operand, as in plan.c.
const (
	givenStep = iota
	kernelStep
	copyStep
	fillStep
)

const (
	rootOperand = iota
	poolOperand
	constantOperand
	valueOperand
	sizeOperand
)

// handleBytes is the size of a cl_mem, which a null pointer is given with.
const handleBytes = 8

// asGiven returns the answer that has all windows of a shape run unfused.
func asGiven(w *window) answer {
	var rest writer
	rest.bytes(bytes.Repeat([]byte{roleWritten}, len(w.roots)))
	rest.flag(false)
	return answer{Plan: rest}
}

func (w *writer) constant(data []byte) {
	w.number(constantOperand)
	w.bytes(data)
}

func (w *writer) value(s span) { w.number(valueOperand, int64(s.At), int64(s.Size)) }

func (w *writer) guards(guards []guard) {
	w.count(len(guards))
	for _, g := range guards {
		w.value(g.Values)
		if g.Constant != nil {
			w.constant(g.Constant)
		} else {
			w.value(g.Others)
		}
	}
}

// program writes what exchange.c reads. The source is for a driver that does not take the binary.
func (w *writer) program(p bundle.Program, binary []byte, binaryOptions string) {
	w.bytes(binary)
	w.text(binaryOptions)
	units := []bundle.Program{p}
	if w.flag(len(p.Link) > 0) {
		units = p.Link
		w.count(len(units))
	}
	for _, u := range units {
		w.text(u.Source)
		w.text(u.Options)
	}
}

// writeWork writes the part of a plan that only one with a gain has.
func (s *workshop) writeWork(ctx context.Context, w *writer, d *draft, m scheme) error {
	w.count(len(m.debt.owed))
	for _, node := range m.debt.owed {
		w.count(d.numbers[node])
	}
	w.count(len(m.Pools))
	for _, pool := range m.Pools {
		w.number(max(pool.Bytes, 1))
	}
	own, err := m.own()
	if err != nil {
		return err
	}
	crosses := func(step *plan.Step) bool {
		return step.Kind == plan.Copy && d.kindOf(step.Args[0]) != d.kindOf(step.Args[1])
	}
	needsCopier := slices.ContainsFunc(m.launches(), crosses)
	w.count(len(own.Programs) + lo.Ternary(needsCopier, 1, 0))
	for _, p := range own.Programs {
		alone, binary, err := s.ship(ctx, d, p)
		if err != nil {
			return err
		}
		w.program(alone, binary, alone.Options)
	}
	if needsCopier {
		w.program(bundle.Program{Source: copier}, nil, "")
	}
	w.count(len(m.launches()))
	for _, step := range m.launches() {
		if node, given := m.given[step]; given {
			w.number(givenStep, int64(d.numbers[node]), 0)
			continue
		}
		if crosses(step) {
			w.copyAcross(m.Plan, step, len(own.Programs))
			continue
		}
		if step.Kind == plan.Kernel {
			w.kernel(own.Steps[0])
			own.Steps = own.Steps[1:]
		} else {
			w.number(lo.Ternary[int64](step.Kind == plan.Copy, copyStep, fillStep), step.Size)
		}
		w.count(len(step.Args))
		for _, a := range step.Args {
			w.operand(d, m.Plan, a)
		}
	}
	return nil
}

func (w *writer) kernel(s plan.Step) {
	w.number(kernelStep, int64(s.Program))
	w.text(s.Kernel)
	w.count(s.Range.Dims)
	for d := range s.Range.Dims {
		w.number(s.Range.Global[d], s.Range.Local[d], s.Range.Offset[d])
	}
}

func (w *writer) operand(d *draft, p *plan.Plan, a plan.Arg) {
	switch a.Kind {
	case plan.BufferArg:
		w.number(placeOf(p, a))
	case plan.ValueArg:
		w.constant(a.Value)
	case plan.SlotArg:
		w.value(d.slots[a.Slot-1])
	case plan.LocalArg:
		w.number(sizeOperand, a.Size)
	case plan.NullArg:
		w.number(sizeOperand, handleBytes)
	}
}

// placeOf returns the operand for an argument that is memory.
func placeOf(p *plan.Plan, a plan.Arg) (kind, number, at int64) {
	if place := p.Buffers[a.Buffer].Place; place != nil {
		return poolOperand, int64(place.Pool), place.Offset + a.Offset
	}
	return rootOperand, int64(a.Buffer), a.Offset
}

func (d *draft) kindOf(a plan.Arg) int {
	if a.Buffer < len(d.roots) {
		return d.roots[a.Buffer].kind
	}
	return bufferRoot
}

// copier does what no driver has a function for: it copies between an allocation and a buffer, such as a plan's scratch memory.
const copier = `#define COPY(size, T) kernel void copy##size(global T *to, ulong at, global const T *from, ulong from_at) \
	{ to[at + get_global_id(0)] = from[from_at + get_global_id(0)]; }
COPY(1, uchar) COPY(4, uint) COPY(16, uint4)
`

func (w *writer) copyAcross(p *plan.Plan, s *plan.Step, program int) {
	_, _, to := placeOf(p, s.Args[0])
	_, _, from := placeOf(p, s.Args[1])
	size := int64(16)
	for (to|from|s.Size)%size != 0 {
		size /= 4
	}
	w.kernel(plan.Step{Program: program, Kernel: fmt.Sprint("copy", size), Range: plan.Range(ir.Linear(s.Size / size))})
	w.count(2 * len(s.Args))
	for _, a := range s.Args {
		kind, number, at := placeOf(p, a)
		w.number(kind, number, 0)
		w.constant(binary.NativeEndian.AppendUint64(nil, uint64(at/size)))
	}
}
