// Package spirv reads what fusec must know of a SPIR-V module besides its code: that it is whole, its kernels'
// signatures and modes, and its specialization constants. llvm-spirv makes LLVM IR of the code.
package spirv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// ErrDamaged marks bytes that are not a whole module of OpenCL kernels.
var ErrDamaged = errors.New("it is not a valid SPIR-V module")

// A Module is a parsed module. It does not change.
type Module struct {
	Bytes   []byte
	Kernels []Kernel
	// Wide is set if addresses have 64 bits.
	Wide bool

	code        []instruction
	defined     map[uint32]instruction // types, constants and variables, by their ids
	names       map[uint32]string
	decorations map[uint32][]instruction // each with its target first
	functions   map[uint32][]instruction // from OpFunction on
	layouts     map[uint32]Layout
	extended    bool
}

// An instruction is an opcode and the words after it.
type instruction struct {
	op    uint32
	words []uint32
}

// at returns a word, or 0 if there are too few.
func (in instruction) at(i int) uint32 {
	if i < len(in.words) {
		return in.words[i]
	}
	return 0
}

// text returns the string that starts at a word.
func (in instruction) text(from int) string {
	data, _ := binary.Append(nil, binary.LittleEndian, in.words[min(from, len(in.words)):])
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

const (
	magic       = 0x07230203
	headerWords = 5
	idLimit     = 1 << 22 // the specification's; readers allocate by a module's bound
)

// IsFile reports whether a file's name is that of a module.
func IsFile(name string) bool { return strings.EqualFold(filepath.Ext(name), ".spv") }

// Parse checks a module's structure, and finds its kernels.
func Parse(data []byte) (*Module, error) {
	m := &Module{
		Bytes: data, defined: map[uint32]instruction{}, names: map[uint32]string{}, decorations: map[uint32][]instruction{},
		functions: map[uint32][]instruction{}, layouts: map[uint32]Layout{},
	}
	for _, step := range []func() error{m.split, m.index, m.findKernels} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	return m, nil
}

func (m *Module) split() error {
	words := make([]uint32, len(m.Bytes)/4)
	_, _ = binary.Decode(m.Bytes, binary.LittleEndian, words) // they fit
	switch {
	case len(words) == 0 || words[0] != magic:
		return errors.New("it does not start with SPIR-V's magic number, in little-endian order")
	case len(m.Bytes)%4 != 0 || len(words) < headerWords:
		return fmt.Errorf("it is cut off after %d bytes", len(m.Bytes))
	case words[1]>>16 != 1 || words[3] > idLimit:
		return errors.New("its header has an impossible version or bound")
	}
	for at := headerWords; at < len(words); {
		count := int(words[at] >> 16)
		if count == 0 || at+count > len(words) {
			return fmt.Errorf("the instruction at byte %d is empty or cut off", 4*at)
		}
		m.code, at = append(m.code, instruction{words[at] & 0xffff, words[at+1 : at+count]}), at+count
	}
	return nil
}

func (m *Module) index() error {
	start, forKernels := -1, false
	for i, in := range m.code {
		switch op := in.op; {
		case op == opFunction && start < 0:
			start = i
		case op == opFunctionEnd && start >= 0:
			m.functions[m.code[start].at(1)], start = m.code[start:i], -1
		case op == opFunction || op == opFunctionEnd:
			return errors.New("a function lacks its start or its end")
		case start >= 0:
		case op == opMemoryModel:
			m.Wide, forKernels = in.at(0) == physical64, in.at(1) == openCLModel
		case op == opExtension:
			m.extended = true
		case op == opName:
			m.names[in.at(0)] = in.text(1)
		case op == opDecorate:
			m.decorations[in.at(0)] = append(m.decorations[in.at(0)], in)
		case op == opGroupDecorate && len(in.words) > 0:
			for _, id := range in.words[1:] {
				m.decorations[id] = append(m.decorations[id], m.decorations[in.at(0)][:min(len(m.decorations[in.at(0)]), groupLimit)]...)
			}
		case op >= opTypeVoid && op <= opTypePipe, op == opTypeUntypedPointer:
			m.defined[in.at(0)] = in
		case op >= opConstantTrue && op <= opVariable:
			m.defined[in.at(1)] = in
		}
	}
	if start >= 0 {
		return errors.New("it is cut off inside a function")
	}
	if !forKernels {
		return errors.New("its memory model is not OpenCL's, as that of a shader is not")
	}
	return m.checkCalls()
}

// groupLimit is more than the kinds of decoration that an id can have. It keeps groups of groups from doubling.
const groupLimit = 256

// checkCalls notices a module that was cut off between two functions.
func (m *Module) checkCalls() error {
	for _, in := range m.code {
		if in.op == opFunctionCall && m.functions[in.at(2)] == nil {
			return fmt.Errorf("it calls the function %%%d, which it lacks", in.at(2))
		}
	}
	return nil
}

// decoration returns the first operand of an id's decoration of a kind, and whether it has one.
func (m *Module) decoration(id, kind uint32) (uint32, bool) {
	for _, d := range m.decorations[id] {
		if d.at(1) == kind {
			return d.at(2), true
		}
	}
	return 0, false
}

// edited returns the module's bytes with each instruction replaced by what f makes of it, or dropped.
func (m *Module) edited(f func(instruction) (instruction, bool)) []byte {
	var words []uint32
	for _, old := range m.code {
		if in, keep := f(old); keep {
			words = append(append(words, uint32(len(in.words)+1)<<16|in.op), in.words...)
		}
	}
	data, _ := binary.Append(bytes.Clone(m.Bytes[:4*headerWords]), binary.LittleEndian, words)
	return data
}
