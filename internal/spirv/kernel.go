package spirv

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/fusec/fusec/ir"
)

// A Kernel is an entry point.
type Kernel struct {
	Name   string
	Params []Param
	// Required is the work-group size that it demands, and SubGroup the sub-group size; or zero.
	Required [3]int64
	SubGroup int64
	// Refusal says what it demands that OpenCL C cannot, if anything.
	Refusal string
}

// A Param is a pointer into a Space, or else in the Private space a value with a Layout, or an Object.
type Param struct {
	Name  string
	Space ir.Space
	Layout
	// Object is the OpenCL C name of an image, a sampler or the like.
	Object string
}

// A Layout describes the bytes of a value. SPIR-V's integers have no sign; they are named as the signed ones.
type Layout struct {
	// Type is the OpenCL name of a scalar or a vector, and else "".
	Type        string
	Size, Align int64
	Fields      []Field
	// Pointers has the offsets of the pointers, which are not among the Fields.
	Pointers []int64
}

// A Field is one number in a value.
type Field struct {
	Offset int64
	Scalar string
}

// sizeLimit is far more than any device takes as an argument.
const sizeLimit = 1 << 16

func (m *Module) findKernels() error {
	for _, in := range m.code {
		if in.op != opEntryPoint {
			continue
		}
		k, body := Kernel{Name: in.text(2)}, m.functions[in.at(1)]
		if body == nil {
			return fmt.Errorf("it lacks the code of the kernel %s", k.Name)
		}
		for _, p := range body {
			if p.op != opFunctionParameter {
				continue
			}
			param, err := m.param(p)
			if err != nil {
				return fmt.Errorf("parameter %d of %s: %w", len(k.Params), k.Name, err)
			}
			param.Name = cmp.Or(m.names[p.at(1)], fmt.Sprint("arg", len(k.Params)))
			k.Params = append(k.Params, param)
		}
		m.readModes(&k, in.at(1))
		m.Kernels = append(m.Kernels, k)
	}
	return nil
}

func (m *Module) param(in instruction) (p Param, err error) {
	t := m.defined[in.at(0)]
	isByValue := func(d instruction) bool { return d.at(1) == parameterAttribute && d.at(2) == byValue }
	switch t.op {
	case opTypePointer, opTypeUntypedPointer:
		if t.at(1) == function && slices.ContainsFunc(m.decorations[in.at(1)], isByValue) {
			p.Layout, err = m.layout(t.at(2))
			return p, err
		}
		p.Space = cmp.Or(map[uint32]ir.Space{uniformConstant: ir.Constant, workgroup: ir.Local}[t.at(1)], ir.Global)
	case opTypeImage:
		p.Space, p.Object = ir.Global, fmt.Sprintf("image%dd_t", min(t.at(2), 2)+1)
	case opTypeSampler:
		p.Object = "sampler_t"
	case opTypeInt, opTypeFloat, opTypeVector, opTypeStruct, opTypeArray:
		p.Layout, err = m.layout(in.at(0))
	default:
		p.Space, p.Object = ir.Global, "pipe"
	}
	return p, err
}

func (m *Module) layout(id uint32) (Layout, error) {
	l, seen := m.layouts[id]
	if !seen {
		m.layouts[id] = l // a type that holds itself has no alignment
		l = m.measure(id)
		m.layouts[id] = l
	}
	if l.Align == 0 {
		return l, fmt.Errorf("its type %%%d is missing, too large, or not one that an argument can have", id)
	}
	return l, nil
}

// measure returns the layout of a type, or none.
func (m *Module) measure(id uint32) (l Layout) {
	switch t := m.defined[id]; t.op {
	case opTypeBool, opTypeInt, opTypeFloat:
		name := scalarName(t)
		size := ir.TypeNamed(name).Size()
		return Layout{Type: name, Size: size, Align: size, Fields: []Field{{0, name}}}
	case opTypePointer, opTypeUntypedPointer:
		if !m.Wide {
			return Layout{Size: 4, Align: 4, Pointers: []int64{0}}
		}
		return Layout{Size: 8, Align: 8, Pointers: []int64{0}}
	case opTypeVector:
		l = m.sequence(slices.Repeat([]uint32{t.at(1)}, int(min(t.at(2), 16))), false)
		if len(l.Fields) < 2 {
			return Layout{}
		}
		size := l.Align << bits.Len(uint(len(l.Fields)-1))
		l.Type, l.Size, l.Align = fmt.Sprint(l.Fields[0].Scalar, len(l.Fields)), size, size
	case opTypeArray:
		if count := m.defined[t.at(2)].at(2); count <= sizeLimit {
			return m.sequence(slices.Repeat([]uint32{t.at(1)}, int(count)), false)
		}
	case opTypeStruct:
		_, isPacked := m.decoration(id, packed)
		return m.sequence(t.words[min(1, len(t.words)):], isPacked)
	}
	return l
}

func scalarName(t instruction) string {
	switch t.op {
	case opTypeBool:
		return "char"
	case opTypeFloat:
		return map[uint32]string{16: "half", 32: "float", 64: "double"}[t.at(1)]
	}
	return map[uint32]string{8: "char", 16: "short", 32: "int", 64: "long"}[t.at(1)]
}

// sequence lays values out one after another.
func (m *Module) sequence(types []uint32, isPacked bool) Layout {
	l := Layout{Align: 1, Fields: []Field{}}
	pad := func(to int64) { l.Size = (l.Size + to - 1) / to * to }
	for _, id := range types {
		part, err := m.layout(id)
		if err != nil || l.Size+part.Size > sizeLimit {
			return Layout{}
		}
		if !isPacked {
			l.Align = max(l.Align, part.Align)
			pad(part.Align)
		}
		for _, f := range part.Fields {
			l.Fields = append(l.Fields, Field{l.Size + f.Offset, f.Scalar})
		}
		for _, at := range part.Pointers {
			l.Pointers = append(l.Pointers, l.Size+at)
		}
		l.Size += part.Size
	}
	pad(l.Align)
	return l
}
