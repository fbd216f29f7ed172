package numerics

import (
	"math"
	"slices"

	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
)

// NVIDIA's driver divides doubles in a long subroutine if either is 0 or a NaN, and a whole warp then waits. Fluid at rest
// and the cells outside a stream's halo are full of zeros. A quotient of doubles has one right result, so generated code may
// find it in its own way, and leave to the driver only what it cannot prove.
//
// If a seed is within 2⁻¹⁸ of 1/b, one step of Newton's method comes within 2⁻³⁶, and so low and high, which are 2⁻³⁵ to either
// side of that, have 1/b between them. For any q, a/b is q + rest/b, where rest is a - b q. An fma gives rest to within 2⁻⁵³,
// unless a is so small that it underflows. So a/b lies between q + rest low and q + rest high. Rounding keeps order: if those
// round to the same double, so does a/b. An overflow on the way gives a NaN, which equals nothing. A poor seed costs only time.

// Quotients defines fusec_quotient(a, b, seed), which is a / b, and fusec_seed(b).
const Quotients = `__attribute__((noinline)) double fusec_divide(double a, double b) { return a / b; }
double fusec_seed(double b) {
#ifdef __NV_CL_C_VERSION
  double seed;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(seed) : "d"(b));
  return seed;
#else
  return 1.0f / (float)b;
#endif
}
double fusec_quotient(double a, double b, double seed) {
  double error = fma(-b, seed, 1 - 0x1p-35), low = fma(seed, error, seed), high = fma(seed, 0x1p-34, low);
  double q = a * low, rest = fma(-b, q, a), result = fma(rest, low, q);
  if (__builtin_expect(!((fabs(error) < 0x1p-18) & (fabs(a) > 0x1p-900) & (result == fma(rest, high, q))), 0)) {
    result = a * (isnan(b) ? b : copysign(b == 0 ? (double)INFINITY : 1.0, b));
    if (islessgreater(a, 0.0) & islessgreater(b, 0.0)) result = fusec_divide(a, b);
  }
  return result;
}`

// isExactQuotient reports whether a value of a kernel divides doubles, which OpenCL has every driver round correctly unless
// math is relaxed. A driver may divide as floats what were floats.
func isExactQuotient(v *ir.Value, k *ir.Kernel) bool {
	widened := func(x *ir.Value) bool { return x.Op == ir.OpFConv }
	return v.Op == ir.OpFDiv && v.Type == ir.F64 && k.Math == "" && !slices.ContainsFunc(v.Args, widened)
}

// OwnQuotient reports whether a value of a kernel is to be computed by [Quotients]. A driver has a shorter way to a reciprocal,
// and multiplies where the divisor is a power of two.
func OwnQuotient(v *ir.Value, k *ir.Kernel, target ir.Target) bool {
	if !isExactQuotient(v, k) || !quirk.SlowQuotients.Of(target) {
		return false
	}
	a, knownA := literal(v.Args[0])
	b, knownB := literal(v.Args[1])
	fraction, _ := math.Frexp(b)
	return (!knownA || math.Abs(a) != 1) && (!knownB || math.Abs(fraction) != 0.5)
}
