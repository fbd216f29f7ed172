// Package simplify offers the clean-ups that the front end and the passes apply to kernels. It is not a pass.
package simplify

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Variables returns k with the memory behind each pointer found, and its private variables turned into values.
func Variables(k *ir.Kernel) *ir.Kernel { return simplify.Variables(k) }

// Kernel returns k with short loops unrolled, and with all folded that the bounds of a launch decide.
func Kernel(k *ir.Kernel, r ir.Range) *ir.Kernel { return simplify.Kernel(k, r) }

// Spell returns an I64 with the given form, or nil if the form has more in it than ids.
//
// Deprecated: its arguments are internal to fusec.
func Spell(b *ssa.Builder, form affine.Form) *ir.Value { return simplify.Materialize(b, form) }

// SpellWith is Spell, given a function that returns an I64 for an atom that is no id, or nil.
//
// Deprecated: its arguments are internal to fusec.
func SpellWith(b *ssa.Builder, form affine.Form, known func(*affine.Atom) *ir.Value) *ir.Value {
	return simplify.MaterializeWith(b, form, known)
}
