package frontend

import (
	"cmp"
	"slices"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/ir"
)

// A driver's __builtin_sinf comes from its back end or its C library, and need not equal its sin. So generated
// code calls the same __builtin_ again, and only what has one right result becomes OpenCL's function.

const libraryNames = `a?(cos|sin|tan)h? atan2 cbrt erfc? exp(2|10|m1)? fdim fma fmax fmin fmod frexp hypot ilogb ldexp
	[lt]gamma log(2|10|1p|b)? l?l?(rint|round) modf nearbyint nextafter powi? remainder remquo roundeven scalbl?n sqrt canonicalize`

var (
	exactFunction = oneOf(`fabs copysign floor ceil trunc rint round`)
	mathFunction  = oneOf(libraryNames)
	// libraryFunction matches the functions of C's library that clang calls where LLVM has no intrinsic.
	libraryFunction = oneOf("(" + strings.Join(strings.Fields(libraryNames), "|") + ")f?")

	cNames           = map[string]string{"minnum": "fmin", "maxnum": "fmax"}
	elementwiseNames = map[string]string{"fmin": "min", "fmax": "max"}
	precisions       = map[ir.Type]string{ir.F16: "f16", ir.F32: "f"}
)

func (f *frame) floatIntrinsic(name string, c *llvm.InstCall) []*ir.Value {
	switch name {
	case "frexp", "modf": // these return both their results
		results := leaves(c.Type())
		x := f.one(c.Args[0])
		if len(results) != 2 {
			break
		}
		signature := "__builtin_" + name + precisions[x.Type] + "(" + x.Type.C() + ",*" + results[1].typ.C() + ")"
		result := func(i int64) *ir.Value {
			return f.Emit(ir.Value{Op: ir.OpCall, Type: results[i].typ, Name: signature, Args: []*ir.Value{x}, Int: i})
		}
		return []*ir.Value{result(0), result(1)}
	case "minimum", "maximum":
		return f.pure(floatCall("__builtin_elementwise_"+name, c.Type(), c.Args))
	}
	name = cmp.Or(cNames[name], name)
	if !exactFunction.MatchString(name) && !mathFunction.MatchString(name) {
		refuse("it calls llvm.%s", name)
	}
	return f.math(name, c.Type(), c.Args)
}

// math translates a call of the function that C's library has under a name, whatever its precision.
func (f *frame) math(name string, result types.Type, args []value.Value) []*ir.Value {
	switch t := whole(args[0].Type()); {
	case exactFunction.MatchString(name):
	case t.Lanes() > 1:
		name = "__builtin_elementwise_" + cmp.Or(elementwiseNames[name], name)
	default:
		name = "__builtin_" + name + precisions[t]
	}
	return f.pure(floatCall(name, result, args))
}

// library translates a call of a function of C's library.
func (f *frame) library(symbol string, c *llvm.InstCall) []*ir.Value {
	if len(c.Args) == 0 || !scalar(c.Args[0].Type()).IsFloat() {
		refuse("it calls %s, which it does not define", symbol)
	}
	b := floatCall("__builtin_"+symbol, c.Type(), c.Args)
	if last := &b.params[len(b.params)-1]; last.pointer && slices.Contains([]string{"modf", "modff"}, symbol) {
		last.name = b.params[0].name
	}
	return f.pure(b)
}

// floatCall describes a call in which integers are signed, and a pointer takes an int.
func floatCall(name string, result types.Type, args []value.Value) builtin {
	b := builtin{name: name, args: args, result: whole(result)}
	for _, a := range args {
		if types.IsPointer(a.Type()) {
			b.params = append(b.params, parameter{name: "int", pointer: true})
		} else {
			b.params = append(b.params, parameter{name: whole(a.Type()).C()})
		}
	}
	return b
}

var fractionBits = map[ir.Type]int{ir.F16: 10, ir.F32: 23, ir.F64: 52}

// isClass tests whether a float is in one of some classes, which are the bits of a mask: signalling and quiet NaN,
// then infinite, normal, subnormal and zero with a minus sign, then the same the other way round with a plus.
// Each class is a range of the float's bits without the sign.
func (f *frame) isClass(x *ir.Value, mask int64) *ir.Value {
	bits := f.Part(ir.Int(x.Type.Size()), x, 0)
	largest, normal := int64(^uint64(0)>>(65-x.Type.Bits())), int64(1)<<fractionBits[x.Type]
	infinity := largest - normal + 1
	magnitude, negative := f.With(ir.OpAnd, bits, largest), f.Op(ir.OpLtS, ir.Bool, bits, f.Zero(bits.Type))
	has := func(bit int) *ir.Value { return f.Bool(mask>>bit&1 == 1) }
	is := f.Bool(false)
	for _, class := range []struct {
		first, last int64
		minus, plus int
	}{
		{0, 0, 5, 6}, {1, normal - 1, 4, 7}, {normal, infinity - 1, 3, 8}, {infinity, infinity, 2, 9},
		{infinity + 1, infinity + normal/2 - 1, 0, 0}, {infinity + normal/2, largest, 1, 1},
	} {
		inside := f.Below(f.With(ir.OpSub, magnitude, class.first), class.last-class.first+1)
		is = f.Or(is, f.And(inside, f.Select(negative, has(class.minus), has(class.plus))))
	}
	return is
}
