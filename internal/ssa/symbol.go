package ssa

import (
	"fmt"
	"math"
	"strings"

	"github.com/fusec/fusec/ir"
)

// While the passes plan for a range of sizes, a kernel names a size by calling a built-in that no driver has:
//
//	n = size("0 1 4096")        symbol 0, which is from 1 to 4096
//
// That is pure and has no operands, so every pass shares it, hoists it and moves it between kernels as it does a
// constant, and the analysis of a kernel needs nothing but the kernel. Each becomes a parameter before the launch pass.

// A Symbol is an integer within bounds, which is the same in all the work-items and launches of a run.
type Symbol struct {
	Number      int
	Least, Most int64
}

const (
	symbolStart  = `size("`
	symbolFormat = symbolStart + `%d %d %d")`
)

// Symbol returns the value of a symbol, as an I64.
func (b *Builder) Symbol(s Symbol) *ir.Value {
	v := ir.Value{Op: ir.OpCall, Type: ir.I32, Name: fmt.Sprintf(symbolFormat, s.Number, s.Least, s.Most)}
	if s.Least < math.MinInt32 || s.Most > math.MaxInt32 {
		v.Type = ir.I64
	}
	return b.Resize(ir.I64, b.Emit(v), true)
}

// IsSymbol reports whether v is a symbol.
func IsSymbol(v *ir.Value) bool { return v.Op == ir.OpCall && strings.HasPrefix(v.Name, symbolStart) }

// SymbolOf returns the symbol that v is.
func SymbolOf(v *ir.Value) (s Symbol, ok bool) {
	if !IsSymbol(v) {
		return s, false
	}
	_, err := fmt.Sscanf(v.Name, symbolFormat, &s.Number, &s.Least, &s.Most)
	return s, err == nil
}
