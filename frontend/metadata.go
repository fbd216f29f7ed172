package frontend

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/ir"
)

// metadata holds the text of each metadata node, by its name, such as "!12".
type metadata map[string]string

// field returns a field of a debug node, unquoted, or "".
func (m metadata) field(node, name string) string {
	text := m[node]
	_, rest, ok := strings.Cut(text, "("+name+": ")
	if !ok {
		_, rest, _ = strings.Cut(text, ", "+name+": ")
	}
	if inner, ok := strings.CutPrefix(rest, `"`); ok {
		inner, _, _ = strings.Cut(inner, `"`)
		return unescape(inner)
	}
	return rest[:max(strings.IndexAny(rest, ",)"), 0)]
}

var escape = regexp.MustCompile(`\\(?:[0-9A-Fa-f]{2}|\\)`)

func unescape(s string) string {
	return escape.ReplaceAllStringFunc(s, func(e string) string {
		if b, err := strconv.ParseUint(e[1:], 16, 8); err == nil {
			return string([]byte{byte(b)})
		}
		return `\`
	})
}

func (m metadata) number(node, name string) int64 {
	n, _ := strconv.ParseInt(m.field(node, name), 10, 64)
	return n
}

// items returns the members of a tuple.
func (m metadata) items(node string) []string {
	text := strings.TrimSuffix(strings.TrimPrefix(m[node], "!{"), "}")
	if text == "" {
		return nil
	}
	return strings.Split(text, ", ")
}

func (m metadata) position(location string) ir.Pos {
	file := m.field(m.field(location, "scope"), "file")
	return ir.Pos{File: m.field(file, "filename"), Line: int(m.number(location, "line"))}
}

// unrollHint returns a loop's hint as [ir.OpLoop] holds it.
func (m metadata) unrollHint(loop string) int64 {
	for _, item := range m.items(loop) {
		switch parts := m.items(item); parts[0] {
		case `!"llvm.loop.unroll.count"`:
			n, _ := strconv.ParseInt(strings.TrimPrefix(parts[1], "i32 "), 10, 64)
			return n
		case `!"llvm.loop.unroll.disable"`:
			return 1
		case `!"llvm.loop.unroll.enable"`, `!"llvm.loop.unroll.full"`:
			return -1
		}
	}
	return 0
}

// A Type is the C type of a parameter, with typedefs resolved.
type Type struct {
	// Name is an OpenCL scalar or vector type, or "" for any other.
	Name string
	Size int64
	// Fields lists, in order, the scalars that a value is made of. Those of a union are its first member's.
	Fields []Field
	// Target is the type that a pointer points to, without its Fields.
	Target *Type
}

// A Field is one scalar in a value.
type Field struct {
	Offset int64
	Scalar string
}

const fieldLimit = 1 << 16

// parameters returns the types of the parameters of a function.
func (m metadata) parameters(subprogram string) (types []Type) {
	for i, node := range m.items(m.field(m.field(subprogram, "type"), "types")) {
		if i > 0 { // after the result
			types = append(types, m.cType(node, true))
		}
	}
	return types
}

// cType describes a type; without detail, it does not look into arrays, structs or pointers.
func (m metadata) cType(node string, detail bool) Type {
	t := Type{Size: m.number(node, "size") / 8}
	base := m.field(node, "baseType")
	add := func(part Type, offset int64) {
		for _, f := range part.Fields[:min(len(part.Fields), fieldLimit-len(t.Fields))] {
			t.Fields = append(t.Fields, Field{offset + f.Offset, f.Scalar})
		}
	}
	switch tag := m.field(node, "tag"); {
	case strings.HasPrefix(m[node], "!DIBasicType"):
		t.Name = scalarName(m.field(node, "encoding"), t.Size)
		t.Fields = []Field{{0, t.Name}}
	case tag == "DW_TAG_pointer_type" && detail:
		target := m.cType(base, false)
		t.Target = &Type{Name: target.Name, Size: target.Size}
	case tag == "DW_TAG_array_type":
		element, count := m.cType(base, detail), int64(1)
		for _, dimension := range m.items(m.field(node, "elements")) {
			count *= m.number(dimension, "count")
		}
		if m.field(node, "flags") == "DIFlagVector" {
			t.Name = fmt.Sprint(element.Name, count)
		}
		for i := range min(count, fieldLimit) {
			add(element, i*element.Size)
		}
	case (tag == "DW_TAG_structure_type" || tag == "DW_TAG_union_type") && detail:
		for i, member := range m.items(m.field(node, "elements")) {
			if m.field(member, "tag") == "DW_TAG_member" && (i == 0 || tag == "DW_TAG_structure_type") {
				add(m.cType(m.field(member, "baseType"), true), m.number(member, "offset")/8)
			}
		}
	case base != "" && base != "null" && tag != "DW_TAG_pointer_type": // a typedef, a qualifier or an enum
		return m.cType(base, detail)
	}
	return t
}

func scalarName(encoding string, size int64) string {
	if encoding == "DW_ATE_float" {
		return map[int64]string{2: "half", 4: "float", 8: "double"}[size]
	}
	name := map[int64]string{1: "char", 2: "short", 4: "int", 8: "long"}[size]
	if strings.HasPrefix(encoding, "DW_ATE_signed") {
		return name
	}
	return "u" + name
}

var kernelHeader = regexp.MustCompile(`(?m)^define .*\bspir_kernel void @("[^"]*"|[^(]+)\(.* !dbg (!\d+) .*!kernel_arg_name (!\d+)(?:.* !reqd_work_group_size (!\d+))?(?:.* !intel_reqd_sub_group_size (!\d+))?`)

type header struct {
	name       string
	subprogram string
	names      string // the node that lists the names of the parameters
	required   string // the node of the required work-group size, or ""
	subGroups  string // and that of the required sub-group size
}

// attributes returns those of a kernel, given the ones that its source spells. The sub-group size becomes a
// number, since generated code does not have the source's constants.
func (m metadata) attributes(h header, spelled []string) []string {
	kept := attribute.Only(spelled, attribute.Hint, attribute.GroupSize, attribute.Unknown)
	if size := m.items(h.subGroups); size != nil {
		kept = append(kept, attribute.RequireSubGroups(strings.TrimPrefix(size[0], "i32 ")))
	}
	return kept
}

// kernelHeaders finds the kernels in clang's text, which need not be readable.
func kernelHeaders(text string) (headers []header) {
	for _, m := range kernelHeader.FindAllStringSubmatch(text, -1) {
		headers = append(headers, header{unescape(strings.Trim(m[1], `"`)), m[2], m[3], m[4], m[5]})
	}
	return headers
}
