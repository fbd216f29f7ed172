package numerics

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
)

// Intel's CPU runtime has one version of some built-ins for its vectors of work-items, and another, with other bits, for
// the work-items that are left over. Fusing changes which those are. So under strict rounding each gets a stand-in made of
// operations that have only one result.

// standIns has the parameters and the body of each macro, in which T is the type of the call.
var standIns = map[string][2]string{
	"mad":           {"x, y, z", "fma(x, y, z)"},
	"mix":           {"x, y, z", "({ T fusec_from = (x); fusec_from + ((T)(y) - fusec_from) * (T)(z); })"},
	"rsqrt":         {"x", "((T)1 / sqrt(x))"},
	"native_rsqrt":  {"x", "((T)1 / sqrt((T)(x)))"},
	"half_rsqrt":    {"x", "((T)1 / sqrt((T)(x)))"},
	"native_sqrt":   {"x", "sqrt((T)(x))"},
	"half_sqrt":     {"x", "sqrt((T)(x))"},
	"native_recip":  {"x", "((T)1 / (T)(x))"},
	"half_recip":    {"x", "((T)1 / (T)(x))"},
	"native_divide": {"x, y", "((T)(x) / (T)(y))"},
	"half_divide":   {"x, y", "((T)(x) / (T)(y))"},
}

// StandIns returns the macros for the built-ins that some kernels call.
func StandIns(target ir.Target, kernels ...*ir.Kernel) string {
	if !quirk.ReordersSums.Of(target) {
		return ""
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(standIns)) {
		calls := func(v *ir.Value) bool { return v.Op == ir.OpCall && v.Callee() == name }
		if slices.ContainsFunc(kernels, func(k *ir.Kernel) bool { return k.Any(calls) }) {
			head := name + "(" + standIns[name][0] + ")"
			fmt.Fprintf(&text, "#ifndef %s\n#define %s %s\n#endif\n", name, head, strings.ReplaceAll(standIns[name][1], "T", "__typeof__("+head+")"))
		}
	}
	return text.String()
}
