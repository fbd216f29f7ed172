package abi

import (
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// largestElement bounds the bytes that one work-item copies; larger structs are cut up.
const largestElement = 256

// Transfer returns a launch that does what a copy or a fill does, with one work-item for each element.
func Transfer(n *ir.Node) *ir.Node {
	to, from := n.Args[0], n.Args[1]
	element := int64(len(from.Bytes))
	if n.Kind == ir.CopyNode {
		element = max(n.Element, 1)
		if element > largestElement {
			element = min(element&-element, 16)
		}
	}
	// Words are as wide as the pointers' alignment allows; those of a vector, as wide as its likeliest lanes.
	aligned := element | to.Offset | from.Offset | 8
	if element > 8 {
		aligned |= 4
	}
	word := ir.Int(aligned & -aligned)

	b, k := ssa.New(), &ir.Kernel{Name: n.Kind.String()}
	launch := &ir.Node{Kernel: k, Range: ir.Linear(n.Size / element)}
	pointer := func(a ir.Arg) *ir.Memory {
		m := &ir.Memory{Space: ir.Global, Align: 1}
		k.Params, launch.Args = append(k.Params, ir.Param{Mem: m}), append(launch.Args, a)
		return m
	}
	target, source := pointer(to), (*ir.Memory)(nil)
	if n.Kind == ir.CopyNode {
		source = pointer(from)
	}
	start := b.With(ir.OpMul, b.ID(ir.OpGlobalID, 0), element)
	var words []*ir.Value
	for at := int64(0); at < element; at += word.Size() {
		if source != nil {
			words = append(words, b.Load(word, source, b.With(ir.OpAdd, start, at), nil))
		} else {
			words = append(words, b.Bytes(word, from.Bytes[at:]))
		}
	}
	for i, w := range words {
		b.Store(target, b.With(ir.OpAdd, start, int64(i)*word.Size()), w, nil)
	}
	k.Body = b.Finish()
	return launch
}
