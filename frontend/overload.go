package frontend

import (
	"slices"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"

	"github.com/fusec/fusec/ir"
)

var otherBuiltin = oneOf(`get_\w+_(id|size|offset) get_(work_dim|num_groups) (work_group_)?barrier (read_|write_)?mem_fence
	async_work_group_(strided_)?copy wait_group_events prefetch select`)

func isBuiltinName(name string) bool {
	return pureFunction.MatchString(name) || atomicFunction.MatchString(name) || collectiveFunction.MatchString(name) ||
		vectorAccess.MatchString(name) || otherBuiltin.MatchString(name)
}

var (
	// Each overload of these has parameters of one kind of scalar.
	uniformFunction = oneOf(`f?(min|max) clamp mix step smoothstep pow powr fmod fdim fma mad hypot atan2 copysign dot cross distance rotate (mad|mul)24`)
	// These have overloads for integers only.
	integerAtomic = oneOf(`atom(ic)?_(add|sub|inc|dec|cmpxchg|min|max|and|or|xor)`)
)

// checkDefinition refuses a function with a body that may have a built-in's very signature, and so its symbol.
// Drivers differ on which of the two a call then reaches.
func checkDefinition(fn *llvm.Func, c *llvm.InstCall) {
	if fn.Linkage == enum.LinkageInternal || !strings.HasPrefix(fn.GlobalName, "_Z") {
		return
	}
	b, ok := demangled(fn.GlobalName)
	if !ok || !isBuiltinName(b.name) || len(b.params) != len(c.Args) {
		return
	}
	ownType := func(p parameter) bool {
		return p.typ() == ir.Void && enumerators[p.name] == nil && p.name != "ocl_event"
	}
	otherKind := func(p parameter) bool { return p.typ().Elem() != b.params[0].typ().Elem() }
	switch {
	case slices.ContainsFunc(b.params, ownType):
	case uniformFunction.MatchString(b.name) && slices.ContainsFunc(b.params, otherKind):
	case integerAtomic.MatchString(b.name) && len(b.params) > 0 && b.params[0].typ().IsFloat():
	default:
		refuse("it calls the program's own %s, which may have the very signature of the built-in", b.name)
	}
}
