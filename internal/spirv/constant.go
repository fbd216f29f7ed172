package spirv

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/fusec/fusec/ir"
)

// Constants returns the OpenCL type of each specialization constant, by its number. That of a Boolean is char.
func (m *Module) Constants() map[uint32]string {
	types := map[uint32]string{}
	for _, in := range m.code {
		if id, ok := m.specialID(in); ok {
			types[id] = scalarName(m.defined[in.at(0)])
		}
	}
	return types
}

func (m *Module) specialID(in instruction) (uint32, bool) {
	if in.op < opSpecConstantTrue || in.op > opSpecConstant {
		return 0, false
	}
	return m.decoration(in.at(1), specID)
}

// Specialize returns the module with other defaults for some constants, given as clSetProgramSpecializationConstant takes them.
func (m *Module) Specialize(values map[uint32][]byte) (*Module, error) {
	types := m.Constants()
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if types[id] == "" {
			return nil, fmt.Errorf("it has no specialization constant %d", id)
		}
		if size := ir.TypeNamed(types[id]).Size(); size != int64(len(values[id])) {
			return nil, fmt.Errorf("its specialization constant %d has %d bytes, not %d", id, size, len(values[id]))
		}
	}
	return Parse(m.edited(func(in instruction) (instruction, bool) {
		id, ok := m.specialID(in)
		switch value := values[id]; {
		case !ok || value == nil:
		case in.op == opSpecConstant:
			in.words = append([]uint32{in.at(0), in.at(1)}, wordsOf(value)...)
		case value[0] != 0:
			in.op = opSpecConstantTrue
		default:
			in.op = opSpecConstantFalse
		}
		return in, true
	}))
}

// wordsOf pads bytes with zeros to whole words.
func wordsOf(data []byte) []uint32 {
	words := make([]uint32, (len(data)+3)/4)
	_, _ = binary.Decode(append(slices.Clip(data), 0, 0, 0), binary.LittleEndian, words) // they fit
	return words
}
