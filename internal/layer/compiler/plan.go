//go:build linux

package compiler

import (
	"bytes"
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/engine/plan"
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
	w.count(len(own.Programs))
	for _, p := range own.Programs {
		alone, binary, err := s.ship(ctx, d, p)
		if err != nil {
			return err
		}
		w.program(alone, binary, alone.Options)
	}
	w.count(len(m.launches()))
	for _, step := range m.launches() {
		if node, given := m.given[step]; given {
			w.number(givenStep, int64(d.numbers[node]), 0)
			continue
		}
		switch {
		case step.Kind == plan.Kernel:
			w.kernel(own.Steps[0])
			own.Steps = own.Steps[1:]
		case step.Kind == plan.Copy && d.kindOf(step.Args[0]) != d.kindOf(step.Args[1]):
			return fmt.Errorf("the plan has %s between two kinds of memory, which no driver has a function for", step.Label)
		default:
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
		if place := p.Buffers[a.Buffer].Place; place != nil {
			w.number(poolOperand, int64(place.Pool), place.Offset+a.Offset)
		} else {
			w.number(rootOperand, int64(a.Buffer), a.Offset)
		}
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

// kindOf takes a plan's scratch memory for a buffer.
func (d *draft) kindOf(a plan.Arg) int {
	if a.Buffer < len(d.roots) {
		return d.roots[a.Buffer].kind
	}
	return bufferRoot
}
