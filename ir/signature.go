package ir

import (
	"fmt"
	"regexp"
	"strings"
)

// A Word is one parameter in the signature of a built-in: an OpenCL type, which takes a value for
// each of its lanes, or text that stands for itself, such as an enumerator or a string literal.
type Word struct {
	Text string
	// Type is Void for text that stands for itself.
	Type Type
	// Out marks a pointer through which the built-in gives a second result.
	Out bool
}

var (
	signaturePattern = regexp.MustCompile(`^(\w+)\((.*)\)$`)
	parameterPattern = regexp.MustCompile(`^("(?:[^"\\]|\\.)*"|\*?\w+)(?:,|$)`)
	cNames           = []string{"void", "bool", "char", "short", "int", "long", "half", "float", "double"}
)

// TypeNamed returns the type with an OpenCL name such as "uint" or "float4", or Void if there is none.
func TypeNamed(name string) Type { return typesByName[strings.TrimPrefix(name, "atomic_")] }

var typesByName = func() map[string]Type {
	types := map[string]Type{"bool": Bool}
	for t := I8; t <= F64; t++ {
		for _, lanes := range []int{1, 2, 3, 4, 8, 16} {
			types[t.Vector(lanes).C()] = t.Vector(lanes)
			if t.IsInt() {
				types["u"+t.Vector(lanes).C()] = t.Vector(lanes)
			}
		}
	}
	return types
}()

// C returns the OpenCL name of t, taking an integer as signed.
func (t Type) C() string {
	if t.Lanes() > 1 {
		return fmt.Sprint(cNames[t.Elem()], t.Lanes())
	}
	return cNames[t]
}

// Callee returns the name of the built-in that v calls.
func (v *Value) Callee() string {
	name, _, _ := strings.Cut(v.Name, "(")
	return name
}

// Signature returns the parameters of the built-in that v calls. The first of an atomic's is the
// type that its pointer points to, and stands for Args[0].
func (v *Value) Signature() ([]Word, error) {
	m := signaturePattern.FindStringSubmatch(v.Name)
	if m == nil {
		return nil, fmt.Errorf("%q is not a signature", v.Name)
	}
	var words []Word
	for rest := m[2]; rest != ""; {
		p := parameterPattern.FindStringSubmatch(rest)
		if p == nil {
			return nil, fmt.Errorf("%q is not a signature", v.Name)
		}
		text, out := strings.CutPrefix(p[1], "*")
		words = append(words, Word{Text: text, Type: TypeNamed(text), Out: out})
		rest = rest[len(p[0]):]
	}
	return words, nil
}
