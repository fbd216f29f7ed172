package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Type is a scalar, or a vector of one. Integers have no sign: operations do.
// Pointers are I64.
type Type uint16

// The scalar types.
const (
	Void Type = iota
	Bool
	I8
	I16
	I32
	I64
	F16
	F32
	F64
)

var (
	typeNames = []string{"void", "bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64"}
	typeSizes = []int64{0, 1, 1, 2, 4, 8, 2, 4, 8}
)

// Int returns the integer type of the given size in bytes, or Void if there is none.
func Int(size int64) Type {
	for t := I8; t <= I64; t++ {
		if typeSizes[t] == size {
			return t
		}
	}
	return Void
}

// Vector returns the type with the given number of lanes of t. One lane is a scalar.
func (t Type) Vector(lanes int) Type {
	if lanes == 1 {
		return t.Elem()
	}
	return t.Elem() | Type(lanes)<<8
}

// Elem returns the type of one lane.
func (t Type) Elem() Type { return t & 0xff }

// Lanes returns the number of lanes, which is 1 for a scalar.
func (t Type) Lanes() int { return max(1, int(t>>8)) }

// Size returns the bytes that the lanes take, without padding.
func (t Type) Size() int64 { return typeSizes[t.Elem()] * int64(t.Lanes()) }

// Bits returns the width of a scalar.
func (t Type) Bits() int {
	if t == Bool {
		return 1
	}
	return int(t.Size()) * 8
}

// IsInt reports whether t is a scalar integer. Bool is not one.
func (t Type) IsInt() bool { return t >= I8 && t <= I64 }

// IsFloat reports whether t is a scalar floating-point type.
func (t Type) IsFloat() bool { return t >= F16 && t <= F64 }

func (t Type) valid() bool {
	if t.Lanes() == 1 {
		return t <= F64
	}
	return t.Elem() >= I8 && t.Elem() <= F64 && slices.Contains([]int{2, 3, 4, 8, 16}, t.Lanes())
}

func (t Type) String() string {
	switch {
	case !t.valid():
		return fmt.Sprintf("type(%d)", uint16(t))
	case t.Lanes() > 1:
		return fmt.Sprintf("%sx%d", typeNames[t.Elem()], t.Lanes())
	}
	return typeNames[t]
}

// MarshalText returns the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a type's name.
func (t *Type) UnmarshalText(name []byte) error {
	parsed, ok := parseType(string(name))
	if !ok {
		return fmt.Errorf("%q is not a type", name)
	}
	*t = parsed
	return nil
}

func parseType(s string) (Type, bool) {
	name, count, isVector := strings.Cut(s, "x")
	i := slices.Index(typeNames, name)
	if i < 0 || !isVector {
		return Type(i), i >= 0
	}
	lanes, err := strconv.Atoi(count)
	t := Type(i).Vector(lanes)
	return t, err == nil && lanes > 1 && lanes <= 16 && t.valid()
}
