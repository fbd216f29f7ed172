package numerics

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// The pragma alone does not stop a driver from contracting.
// A GPU computes a quotient, and many built-ins, with a multiplication at the end. NVIDIA's driver merges that with
// a sum, or with a power of two, whatever the pragma says, but only if the product has no other use. Fusing changes
// how many uses a value has, and so it must not be merged in fused or unfused code.
//
//	as written    y = exp(x) + 1
//	sealed        y = exp(x) * (int)((get_work_dim() + 3) / 4) + 1    the factor is 1, and only it can be merged with the sum

// Pragma turns off the contraction of the operators that a source shows.
const Pragma = "#pragma OPENCL FP_CONTRACT OFF\n"

// StrictPragmas returns what goes before a user's source. Intel's CPU runtime reorders the sums of the work-items that are
// left over from its vectors of 16, and has no option against that; but it leaves arithmetic alone that may trap.
func StrictPragmas(target ir.Target) string {
	if quirk.ReordersSums.Of(target) {
		return Pragma + "#pragma clang fp exceptions(strict)\n"
	}
	return Pragma
}

// StrictOptions returns build options, each after a space. A correctly rounded quotient cannot be merged.
func StrictOptions(target ir.Target) string {
	if target.GPU && target.ExactDivision {
		return " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	return ""
}

// rounding matches the built-ins that take only floating-point types, and may round a product.
var rounding = regexp.MustCompile(`^(?:(?:half|native)_\w+|a?(?:cos|sin|tan)(?:h|pi)?|atan2(?:pi)?|sincos|cbrt|rsqrt|hypot|erfc?` +
	`|exp(?:2|10|m1)?|log(?:2|10|1p)?|pow[nr]?|rootn|ldexp|[lt]gamma|lgamma_r|fmod|remainder|remquo` +
	`|mad|mix|smoothstep|degrees|radians|cross|dot|(?:fast_)?(?:distance|length|normalize))$`)

func needsSeal(v *ir.Value) bool {
	return v.Op == ir.OpCall && v.Int == 0 && rounding.MatchString(v.Callee())
}

// Seals are the sorted names of built-ins whose results are to be multiplied by a 1 that no compiler knows.
// That changes no number, and leaves the driver nothing that it could merge.
type Seals []string

// NeededSeals returns the seals for the calls in some kernels.
func NeededSeals(target ir.Target, kernels ...*ir.Kernel) (s Seals) {
	if !target.GPU {
		return nil
	}
	for _, k := range kernels {
		for v := range ir.Walk(k.Body) {
			if needsSeal(v) {
				s = append(s, names(v.Callee())...)
			}
		}
	}
	slices.Sort(s)
	return slices.Compact(s)
}

// names returns a built-in's name, and those that it may stand for: NVIDIA's half_exp is a macro.
func names(callee string) []string {
	if bare, ok := strings.CutPrefix(callee, "half_"); ok {
		return slices.DeleteFunc([]string{callee, "native_" + bare, bare}, func(name string) bool { return !rounding.MatchString(name) })
	}
	return []string{callee}
}

// Macros returns directives that seal the calls after them, and leave a driver's own macros as they are.
// The factor is an int, which multiplies any scalar or vector without changing its type.
func (s Seals) Macros() string {
	var b strings.Builder
	for _, name := range s {
		fmt.Fprintf(&b, "#ifndef %s\n#define %[1]s(...) (%[1]s(__VA_ARGS__) * (int)((get_work_dim() + 3) / 4))\n#endif\n", name)
	}
	return b.String()
}

// Prelude is Macros for NVIDIA's driver alone, since OpenCL C does not promise variadic macros.
func (s Seals) Prelude() string {
	if len(s) == 0 {
		return ""
	}
	return "#ifdef __NV_CL_C_VERSION\n" + s.Macros() + "#endif\n"
}

// Sealed reports whether the macros reached every call in a kernel that was read with them.
// They miss one whose name is in parentheses, or has been redefined.
func Sealed(k *ir.Kernel) bool {
	passesOn := func(v *ir.Value) bool { return v.Op == ir.OpPart || v.Op == ir.OpFNeg }
	for v := range ir.Walk(k.Body) {
		for i, a := range v.Args {
			for passesOn(a) {
				a = a.Args[0]
			}
			if needsSeal(a) && !passesOn(v) && !timesOne(v, i) {
				return false
			}
		}
	}
	return true
}

// timesOne reports whether v multiplies an operand by the macros' factor.
func timesOne(v *ir.Value, i int) bool {
	return ssa.IsFactor(v, i) && v.Args[1-i].Op == ir.OpSToF && fromWorkDim(v.Args[1-i])
}

func fromWorkDim(v *ir.Value) bool {
	for v.Op.Pure() && len(v.Args) > 0 {
		v = v.Args[0]
	}
	return v.Op == ir.OpWorkDim
}
