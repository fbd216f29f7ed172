package graphfile

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/nesting"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/ir"
)

// commands returns the kind of queue, and its commands. Edges are spelled out unless the lists give them.
func (s *saver) commands() (queue string, list []*yaml.Node, err error) {
	within, err := nesting.Find(s.IR)
	if err != nil {
		return "", nil, err
	}
	o := outline{saver: s, within: within, bodies: lo.GroupBy(s.IR.Nodes, func(n *ir.Node) *ir.Node { return within[n] }), ids: map[*ir.Node]string{}}
	o.inOrder = true
	for _, body := range o.bodies {
		for i, n := range body[min(1, len(body)):] {
			o.inOrder = o.inOrder && (ends(n) || slices.Contains(o.after(n), body[i]))
		}
	}
	list, err = o.list(nil)
	return lo.Ternary(o.inOrder, "in-order", "explicit"), list, err
}

// An outline is a graph's nodes, in the lists that a file has: its own, and the bodies of its loops and branches.
type outline struct {
	*saver
	within  nesting.Tree
	bodies  map[*ir.Node][]*ir.Node // by their starts
	ids     map[*ir.Node]string
	inOrder bool
}

func ends(n *ir.Node) bool { return n.Kind == ir.ElseNode || n.Kind == ir.EndNode }

// after returns the commands of its own list that a node waits for.
func (o outline) after(n *ir.Node) []*ir.Node {
	commands := lo.Map(n.After, func(m *ir.Node, _ int) *ir.Node { return lo.Ternary(ends(m), o.within.Opener(o.within[m]), m) })
	return lo.Uniq(lo.Filter(commands, func(m *ir.Node, _ int) bool { return o.within[m] == o.within[n] }))
}

func (o outline) list(start *ir.Node) (list []*yaml.Node, _ error) {
	for _, n := range lo.Reject(o.bodies[start], func(n *ir.Node, _ int) bool { return ends(n) }) {
		spell := lo.Ternary(n.Control != nil, o.control, o.command)
		c, err := spell(n)
		if err != nil {
			return nil, err
		}
		if !o.inOrder {
			o.ids[n] = fmt.Sprint("c", len(o.ids))
			put(c, "id", o.ids[n])
			if after := o.after(n); len(after) > 0 {
				put(c, "after", lo.Map(after, func(m *ir.Node, _ int) *yaml.Node { return node(o.ids[m]) }))
			}
		}
		// Messages about the file give its lines, and these lead on to the program's.
		line := lo.Ternary(n.Control != nil, c.Content[1], c)
		line.LineComment = strings.Map(func(r rune) rune { return lo.Ternary(strconv.IsPrint(r), r, ' ') }, n.Label)
		list = append(list, c)
	}
	return list, nil
}

// control returns a loop or a branch, with its bodies.
func (o outline) control(n *ir.Node) (*yaml.Node, error) {
	condition := n.Args[0]
	c := block(n.Kind.String(), o.pointer(condition))
	if t := o.buffers[condition.Buffer].element; t.IsFloat() || t.Lanes > 1 || t.Size() != condition.Size {
		put(c, "type", bitsOf(condition.Size).String())
	}
	if n.Kind == ir.WhileNode {
		put(c, "limit", min(n.Control.Limit, maxCount)) // which no run reaches
	}
	for i, start := 0, n; start.Kind != ir.EndNode; i, start = i+1, lo.LastOrEmpty(o.bodies[start]) {
		body, err := o.list(start)
		if err != nil {
			return nil, err
		}
		put(c, bodyKeys[i], body)
	}
	return c, nil
}

func (s *saver) command(n *ir.Node) (*yaml.Node, error) {
	switch k := s.Kernels[n]; {
	case k != nil:
		name := k.Name()
		if s.owners[name] > 1 {
			name = s.programs[k.Program()] + "." + name
		}
		return s.launch(name, k.Params(), n)
	case n.Kind == ir.KernelNode: // a copy of a box
		code := codegen.Generate(n.Kernel, codegen.Options{})
		return s.launch(s.inline(code.Name, code.Source), make([]fusec.Param, len(n.Args)), n)
	case n.Kind == ir.FillNode:
		return s.fill(n)
	case n.Kind == ir.CopyNode:
		from, to := s.buffers[n.Args[1].Buffer].element, s.buffers[n.Args[0].Buffer].element
		c := flow("copy", s.pointer(n.Args[1]), "to", s.pointer(n.Args[0]))
		if from.Size() != n.Element || from.Scalar != to.Scalar {
			from = bitsOf(n.Element)
			put(c, "type", from.String())
		}
		return put(c, "count", n.Size/from.Size()), nil
	}
	return flow("kind", n.Kind.String()), nil
}

// inline adds a program for what the format has no command for, and returns the name of its kernel.
func (s *saver) inline(kernel, source string) string {
	if s.inlined[source] == "" {
		s.inlined[source] = s.programNames.take("generated")
		s.programList = append(s.programList, block("name", s.inlined[source], "source", source))
	}
	return s.inlined[source] + "." + kernel
}

// bitsOf returns the largest type of unsigned integers whose size divides a size.
func bitsOf(size int64) number.Type {
	size = (size | 128) & -(size | 128)
	return number.Type{Scalar: "u" + ir.Int(min(size, 8)).C(), Lanes: int(max(size/8, 1))}
}

const fillSource = `constant uchar pattern[] = {%s};
kernel void fusec_fill(global uchar *to) { to[get_global_id(0)] = pattern[get_global_id(0) %% sizeof pattern]; }
`

func (s *saver) fill(n *ir.Node) (*yaml.Node, error) {
	pattern, t := n.Args[1].Bytes, s.buffers[n.Args[0].Buffer].element
	if err := s.noAddress(pattern, n.Label); err != nil {
		return nil, err
	}
	c := flow("fill", s.pointer(n.Args[0]))
	value := spellLanes(pattern, t)
	if value == nil {
		t = bitsOf(int64(len(pattern)))
		value = spellLanes(pattern, t)
		put(c, "type", t.String())
	}
	if value == nil { // a struct whose size no type has
		numbers := lo.Map(pattern, func(b byte, _ int) string { return strconv.Itoa(int(b)) })
		kernel := s.inline("fusec_fill", fmt.Sprintf(fillSource, strings.Join(numbers, ", ")))
		return flow("kernel", kernel, "global", n.Size, "args", []*yaml.Node{node(s.pointer(n.Args[0]))}), nil
	}
	return put(c, "value", value, "count", n.Size/t.Size()), nil
}

func (s *saver) launch(name string, params []fusec.Param, n *ir.Node) (*yaml.Node, error) {
	sizes := func(v [3]int64) *yaml.Node {
		return listOrOne(lo.Map(v[:n.Range.Dims], func(size int64, _ int) *yaml.Node { return node(size) }))
	}
	c := flow("kernel", name, "global", sizes(n.Range.Global))
	if n.Range.Local != [3]int64{} {
		put(c, "local", sizes(n.Range.Local))
	}
	if n.Range.Offset != [3]int64{} {
		put(c, "offset", sizes(n.Range.Offset))
	}
	args := make([]*yaml.Node, len(params)) // any more are the program's variables
	for i, p := range params {
		switch a := n.Args[i]; a.Kind {
		case ir.PointerArg:
			args[i] = node(s.pointer(a))
		case ir.NullArg:
			args[i] = &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
		case ir.LocalArg:
			args[i] = flow("local", a.Size)
		case ir.LoadArg:
			args[i] = flow("load", s.pointer(a))
		default:
			if err := s.noAddress(a.Bytes, n.Label); err != nil {
				return nil, err
			}
			args[i] = spell(a.Bytes, p.Fields)
			if args[i] == nil || s.bufferNames[args[i].Value] {
				args[i] = flow("bytes", hex.EncodeToString(a.Bytes))
			}
		}
	}
	return put(c, "args", args), nil
}

func listOrOne(items []*yaml.Node) *yaml.Node {
	if len(items) == 1 {
		return items[0]
	}
	return node(items)
}

func spellLanes(data []byte, t number.Type) *yaml.Node {
	if int64(len(data)) != t.Size() {
		return nil
	}
	return spell(data, lo.Times(t.Lanes, func(i int) frontend.Field { return frontend.Field{Offset: int64(i) * t.LaneSize(), Scalar: t.Scalar} }))
}

// spell returns a value as numbers, or nil if they would not read back as the same bytes: a NaN may have a
// payload, and a union more than its first member.
func spell(data []byte, fields []frontend.Field) *yaml.Node {
	var numbers []*yaml.Node
	again := make([]byte, len(data))
	for _, f := range fields {
		text := literal(number.Get(data[f.Offset:], f.Scalar), f.Scalar)
		if n, err := expr.Eval(text, nil); err != nil || n.Put(again[f.Offset:], f.Scalar) != nil {
			return nil
		}
		numbers = append(numbers, &yaml.Node{Kind: yaml.ScalarNode, Value: text})
	}
	if numbers == nil || !bytes.Equal(again, data) {
		return nil
	}
	return listOrOne(numbers)
}

func literal(n number.Number, scalar string) string {
	switch {
	case n.Int != nil:
		return n.String()
	case math.IsNaN(n.Float) || math.IsInf(n.Float, 0):
		return strings.ToLower(strings.TrimPrefix(n.String(), "+"))
	}
	text := strconv.FormatFloat(n.Float, 'g', -1, lo.Ternary(scalar == "double", 64, 32))
	if !strings.ContainsAny(text, ".e") {
		text += ".0" // or -0 would be an integer, which has no sign
	}
	return text
}
