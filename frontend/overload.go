package frontend

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"

	"github.com/fusec/fusec/ir"
)

// What a call means depends on how a compiler declares the built-ins. Given
//
//	__attribute__((overloadable)) float max(float a, int b) { … }
//	… max(x, 0.5f) …
//
// one that reads them all from a header, as PoCL's and Intel's do, calls the built-in. One that declares a built-in
// only when it finds no such name, as clang by itself and rusticl do, calls the program's function with a 0.
// So for a program that may overload a built-in, the driver is asked which kind it is, and clang is made the same.

var otherBuiltin = oneOf(`get_\w+_(id|size|offset) get_(work_dim|num_groups) (work_group_)?barrier (read_|write_)?mem_fence
	async_work_group_(strided_)?copy wait_group_events prefetch select`)

func isBuiltinName(name string) bool {
	return pureFunction.MatchString(name) || atomicFunction.MatchString(name) || collectiveFunction.MatchString(name) ||
		vectorAccess.MatchString(name) || otherBuiltin.MatchString(name)
}

// mayOverloadBuiltins reports whether it matters how the built-ins are declared.
func (o outline) mayOverloadBuiltins() bool {
	for name := range o.functions {
		if isBuiltinName(name) {
			return true
		}
	}
	return o.overloads
}

// emit returns a program's LLVM IR, with each call resolved as the driver resolves it, and the program's outline.
func (c invocation) emit(ctx context.Context, src Source) (string, outline, error) {
	preprocessed, err := c.run(ctx, "-E")
	if err != nil {
		return "", outline{}, err
	}
	o, flags := readOutline(preprocessed), []string{"-S", "-emit-llvm"}
	if o.externInline { // without optimization, clang leaves out its body
		for _, word := range inlineWords {
			flags = append(flags, "-D"+word+"=")
		}
	}
	if o.mayOverloadBuiltins() {
		hidden := false
		if src.Overloads != nil {
			hidden, o.replaced, err = src.Overloads()
		}
		if err != nil {
			return "", o, fmt.Errorf("asking the device how it resolves overloads: %w", err)
		}
		if !hidden { // the header that is then the default declares them all
			flags = append(flags, "-cl-no-stdinc")
		}
	}
	text, err := c.keepingHalf(ctx, preprocessed).run(ctx, flags...)
	return text, o, err
}

// keepingHalf leaves cl_khr_fp16 defined, if that does not change the preprocessed text. Without that macro, clang 14
// does not declare vload_half and its kin, which every device has.
func (c invocation) keepingHalf(ctx context.Context, preprocessed string) invocation {
	kept := invocation{c.Command, strings.ReplaceAll(c.input, "#undef cl_khr_fp16\n", "\n")}
	if kept.input == c.input || !strings.Contains(preprocessed, "_half") {
		return c
	}
	text, err := kept.run(ctx, "-E")
	if err != nil || text != preprocessed {
		return c
	}
	return kept
}

var (
	// Each overload of these has parameters of one kind of scalar.
	uniformFunction = oneOf(`f?(min|max) clamp mix step smoothstep pow powr fmod fdim fma mad hypot atan2 copysign dot cross distance rotate (mad|mul)24`)
	// These have overloads for integers only.
	integerAtomic = oneOf(`atom(ic)?_(add|sub|inc|dec|cmpxchg|min|max|and|or|xor)`)
	// Each overload of these has as many parameters as the key says.
	fixedArity = map[int]*regexp.Regexp{
		1: oneOf(`convert_\w+ get_(global|local|group)_(id|size|offset) get_num_groups barrier (read_|write_)?mem_fence atom(ic)?_(inc|dec)
			((half|native)_)?(cos|sin|tan|exp(2|10)?|log(2|10)?|recip|r?sqrt) a?(cos|sin|tan)(h|pi)? cbrt ceil erfc? expm1 fabs floor
			i?logb [lt]gamma log1p nan rint round trunc abs c[lt]z popcount degrees radians sign (fast_)?(length|normalize)
			is(finite|inf|nan|normal) signbit any all`),
		2: oneOf(`vloada?(_half)?\d* prefetch atom(ic)?_(add|sub|xchg|min|max|and|or|xor) (half|native)_(divide|powr) atan2(pi)? copysign
			fdim f?(min|max) (min|max)mag fmod fract frexp hypot ldexp lgamma_r modf nextafter pow[nr]? remainder rootn sincos abs_diff
			(add|sub)_sat r?hadd mul_hi mul24 rotate upsample step cross dot (fast_)?distance shuffle
			is(equal|notequal|greater|greaterequal|less|lessequal|lessgreater|ordered|unordered)`),
		3: oneOf(`vstorea?(_half)?\d*(_rt[eznp])? atom(ic)?_cmpxchg fma mad mad24 mad_(hi|sat) remquo clamp mix smoothstep (bit)?select shuffle2`),
	}
)

// hasOtherArity reports whether no built-in of a function's name has its number of parameters.
func (b builtin) hasOtherArity() bool {
	for count, names := range fixedArity {
		if names.MatchString(b.name) {
			return count != len(b.params)
		}
	}
	return false
}

// checkDefinition refuses a function with a body that may have a built-in's very signature, and so its symbol.
// Drivers differ on which of the two a call then reaches. One that goes through SPIR-V may go by the name alone.
func (im *importer) checkDefinition(fn *llvm.Func, c *llvm.InstCall) {
	if im.optimized || fn.Linkage == enum.LinkageInternal || !strings.HasPrefix(fn.GlobalName, "_Z") {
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
	case im.replaced:
		refuse("it calls the program's own %s, which is not static, and which the driver may take for the built-in", b.name)
	case b.hasOtherArity(), slices.ContainsFunc(b.params, ownType):
	case uniformFunction.MatchString(b.name) && slices.ContainsFunc(b.params, otherKind):
	case integerAtomic.MatchString(b.name) && len(b.params) > 0 && b.params[0].typ().IsFloat():
	default:
		refuse("it calls the program's own %s, which may have the very signature of the built-in", b.name)
	}
}
