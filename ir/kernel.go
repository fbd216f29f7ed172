// Package ir is fusec's intermediate form: a [Graph] of commands, and the [Kernel] that each launch runs.
//
// A kernel is in predicated SSA form. It is a flat list of values with no branches: an operation that
// has an effect, or may fail, carries a guard, and happens only where its guard is true. A loop is the
// only thing that nests. Joining two kernels is therefore joining two lists, and a return in one cannot
// skip the other.
//
// [Graph.String] prints a graph, [Parse] reads it back, and [Graph.Verify] checks it.
package ir

import (
	"fmt"
	"iter"
	"slices"
)

// A Kernel is the code of a launch. Nodes may share one, so change a [Kernel.Clone] of it.
type Kernel struct {
	Name string
	// Program is nonzero while the kernel is as its source has it, and then identifies that source.
	// Such a kernel runs from its source; any other runs from generated code.
	Program int
	// Opaque says why the front end could not read the kernel, which then has no Params and no Body.
	Opaque string
	// Math holds the build options that change floating-point results, sorted.
	Math string
	// Std is the OpenCL C version that the Body's built-ins need, such as "CL2.0", if it is above 1.2.
	Std string
	// Attributes are the kernel's, each as a source spells it, such as "__attribute__((vec_type_hint(int)))".
	// Generated code has those that may bear on results.
	Attributes []string
	Params     []Param
	Body       []*Value
}

// A Param is a parameter: a scalar or vector of Type, or else Mem, which is what a pointer
// points to or, in the Private space, a struct passed by value.
type Param struct {
	Name string
	Type Type
	Mem  *Memory
}

// A Space is an OpenCL address space.
type Space uint8

// The address spaces. Generic is left only on an access whose memory is not known.
const (
	Private Space = iota
	Global
	Constant
	Local
	Generic
)

var spaceNames = []string{"private", "global", "constant", "local", "generic"}

func (s Space) String() string { return nameOf(spaceNames, int(s)) }

func nameOf(names []string, i int) string {
	if i >= len(names) {
		return fmt.Sprintf("invalid(%d)", i)
	}
	return names[i]
}

// A Memory is one object that a kernel accesses: a parameter's, or a variable or table of its own.
// It is never changed once made.
type Memory struct {
	Name  string
	Space Space
	// Size is in bytes, and 0 if the kernel does not know it. A pointer parameter with a size points to
	// the start of a buffer that no other argument points into.
	Size  int64
	Align int64  // of its first byte
	Init  []byte // the contents of a table in the Constant space
}

// A Value is one operation and its result.
type Value struct {
	Op       Op
	Volatile bool
	Type     Type
	Args     []*Value
	// Guard is a Bool; nil stands for true. Where it is false, nothing happens and the result is unspecified.
	Guard *Value
	Int   int64
	Mem   *Memory
	Name  string
	// Sight has a character for each of Args: how little a driver could tell about that operand in the
	// kernel as written. A driver may round differently once it can tell more, so generated code
	// hides such an operand again. It is empty where that cannot matter.
	Sight string
	Body  []*Value
	Pos   Pos
}

// A Pos is a place in a source file.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Space returns the address space of an access.
func (v *Value) Space() Space {
	if v.Mem != nil {
		return v.Mem.Space
	}
	return Space(v.Int)
}

// Accessed returns the type that an access reads or writes.
func (v *Value) Accessed() Type {
	switch {
	case v.Op == OpStore:
		return v.Args[1].Type
	case v.Type == Void && len(v.Args) > 1: // an atomic store
		return v.Args[1].Type
	}
	return v.Type
}

// HasEffect reports whether v must happen even if nothing uses its result. A loop has its body's effects.
func (v *Value) HasEffect() bool {
	if v.Op == OpLoop {
		return slices.ContainsFunc(v.Body, (*Value).HasEffect)
	}
	return v.Volatile || v.Op.has(effect)
}

// Walk yields the values of body in order, each loop before what it holds.
func Walk(body []*Value) iter.Seq[*Value] {
	return func(yield func(*Value) bool) { walk(body, yield) }
}

func walk(body []*Value, yield func(*Value) bool) bool {
	for _, v := range body {
		if !yield(v) || v.Op == OpLoop && !walk(v.Body, yield) {
			return false
		}
	}
	return true
}

// Any reports whether f holds for some value of the kernel.
func (k *Kernel) Any(f func(*Value) bool) bool {
	return !walk(k.Body, func(v *Value) bool { return !f(v) })
}

// Memories returns the memory of the parameters, then all other memory in the order of first use.
func (k *Kernel) Memories() []*Memory {
	var list []*Memory
	seen := map[*Memory]bool{nil: true}
	add := func(m *Memory) {
		if !seen[m] {
			seen[m] = true
			list = append(list, m)
		}
	}
	for _, p := range k.Params {
		add(p.Mem)
	}
	for v := range Walk(k.Body) {
		add(v.Mem)
	}
	return list
}

// Clone returns a copy that shares no Value with k.
func (k *Kernel) Clone() *Kernel {
	copies := map[*Value]*Value{}
	for v := range Walk(k.Body) {
		c := *v
		copies[v] = &c
	}
	translate := func(list []*Value) []*Value {
		out := slices.Clone(list)
		for i, v := range list {
			out[i] = copies[v]
		}
		return out
	}
	for _, c := range copies {
		c.Args, c.Body, c.Guard = translate(c.Args), translate(c.Body), copies[c.Guard]
	}
	c := *k
	c.Attributes, c.Params, c.Body = slices.Clone(k.Attributes), slices.Clone(k.Params), translate(k.Body)
	return &c
}
