// Package number converts numbers to and from the bytes of OpenCL's scalar types.
package number

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/fusec/fusec/ir"
)

// Scalars lists the names of the scalar types.
var Scalars = []string{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"}

// A Type is a scalar or vector type.
type Type struct {
	Scalar string
	Lanes  int
}

// TypeNamed returns the type with a name such as "uint" or "float4".
func TypeNamed(name string) (Type, bool) {
	t := Type{strings.TrimRight(name, "0123456789"), ir.TypeNamed(name).Lanes()}
	return t, slices.Contains(Scalars, t.Scalar) && t.String() == name
}

func (t Type) String() string {
	if t.Lanes == 1 {
		return t.Scalar
	}
	return t.Scalar + strconv.Itoa(t.Lanes)
}

// LaneSize returns the bytes of one lane.
func (t Type) LaneSize() int64 { return ir.TypeNamed(t.Scalar).Size() }

// Size returns the bytes of one element of an array; three lanes take the room of four.
func (t Type) Size() int64 {
	if t.Lanes == 3 {
		return 4 * t.LaneSize()
	}
	return int64(t.Lanes) * t.LaneSize()
}

// IsFloat reports whether the lanes are floating-point.
func (t Type) IsFloat() bool {
	return t.Scalar == "half" || t.Scalar == "float" || t.Scalar == "double"
}

// A Number is an integer of any size, or a float64.
type Number struct {
	Int   *big.Int // nil for a float
	Float float64
}

// Int returns the integer n.
func Int(n int64) Number { return Number{Int: big.NewInt(n)} }

// Float64 returns the nearest float64.
func (n Number) Float64() float64 {
	if n.Int == nil {
		return n.Float
	}
	x, _ := n.Int.Float64()
	return x
}

// Whole returns the number as an integer, if it is one; 1e6 is.
func (n Number) Whole() (*big.Int, bool) {
	if n.Int != nil {
		return n.Int, true
	}
	if math.IsInf(n.Float, 0) || n.Float != math.Trunc(n.Float) {
		return nil, false
	}
	whole, _ := big.NewFloat(n.Float).Int(nil)
	return whole, true
}

func (n Number) String() string {
	if n.Int != nil {
		return n.Int.String()
	}
	return strconv.FormatFloat(n.Float, 'g', -1, 64)
}

// Put writes the number as a scalar at the start of data. A float is rounded to nearest; it is an error
// for a number to overflow, or to lose a fraction.
func (n Number) Put(data []byte, scalar string) error {
	t := Type{scalar, 1}
	size := t.LaneSize()
	if t.IsFloat() {
		x := n.Float64()
		PutFloat(data[:size], x)
		if math.IsInf(Get(data, scalar).Float, 0) && !math.IsInf(x, 0) {
			return fmt.Errorf("%v does not fit in a %s", n, scalar)
		}
		return nil
	}
	whole, ok := n.Whole()
	if !ok {
		return fmt.Errorf("%v is not an integer, as a value of type %s must be", n, scalar)
	}
	bits := whole.Uint64()
	if whole.Sign() < 0 {
		bits = uint64(whole.Int64())
	}
	PutBits(data[:size], bits)
	if Get(data, scalar).Int.Cmp(whole) != 0 {
		return fmt.Errorf("%v does not fit in the type %s", n, scalar)
	}
	return nil
}

// PutBits fills data with the low bytes of bits.
func PutBits(data []byte, bits uint64) {
	for i := range data {
		data[i] = byte(bits >> (8 * i))
	}
}

// PutFloat fills data with x, rounded to the floating-point type of that size.
func PutFloat(data []byte, x float64) {
	switch narrow := float32(x); len(data) {
	case 2:
		// Rounding to an odd float first keeps the second rounding from seeing a tie that x is not.
		bits := math.Float32bits(narrow)
		if inexact := float64(narrow) != x && !math.IsNaN(x); inexact && bits&1 == 0 {
			bits++
			if math.Abs(float64(narrow)) > math.Abs(x) {
				bits -= 2
			}
		}
		binary.LittleEndian.PutUint16(data, float16.Fromfloat32(math.Float32frombits(bits)).Bits())
	case 4:
		binary.LittleEndian.PutUint32(data, math.Float32bits(narrow))
	default:
		binary.LittleEndian.PutUint64(data, math.Float64bits(x))
	}
}

// GetFloat returns the floating-point number that fills data.
func GetFloat(data []byte) float64 {
	switch len(data) {
	case 2:
		return float64(float16.Frombits(binary.LittleEndian.Uint16(data)).Float32())
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(data))
}

// Get returns the scalar at the start of data.
func Get(data []byte, scalar string) Number {
	t := Type{scalar, 1}
	data = data[:t.LaneSize()]
	if t.IsFloat() {
		return Number{Float: GetFloat(data)}
	}
	var word [8]byte
	copy(word[8-len(data):], data)
	bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*len(data)
	if scalar[0] == 'u' {
		return Number{Int: new(big.Int).SetUint64(bits >> unused)}
	}
	return Int(int64(bits) >> unused)
}
