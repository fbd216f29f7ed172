package passes

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/samber/lo"
)

func TestFoldedOperandsStayHidden(t *testing.T) {
	r := record(t, `kernel void divide(global float *a, int n) { a[0] = a[0] / n + a[1] / 3 + n; }`)
	r.launch("inc", 1, 0, "a", "a")
	r.launch("divide", 1, 0, "a", 7)
	r.run(nil).has(1, "+ zero_").has(1, "/ 3.0f")
}

func TestAQuotientIsHiddenOnlyFromAnotherKernelsSum(t *testing.T) {
	r := record(t, `kernel void divide(global float *a) { a[0] = a[0] / a[1]; a[2] = a[2] / a[1] + a[3]; }`)
	r.launch("divide", 1, 0, "a")
	r.launch("inc", 1, 0, "a", "a")
	r.run(nil).has(1, "+ zero_")
}

// NVIDIA's exp ends in a product. Halved in the same step, exp(-97) is 267 of the least subnormal, and not 266.
func TestABuiltInIsHiddenFromANewPowerOfTwo(t *testing.T) {
	const source = `kernel void grow(global float *a) { a[0] = exp(a[0]); }
		kernel void halve(global float *a) { a[0] *= 0.5f; }
		kernel void halveAndAdd(global float *a) { a[0] = a[1] + 0.5f * a[0]; }
		kernel void triple(global float *a) { a[0] *= 3; }
		kernel void square(global float *a) { a[0] *= a[0]; }
		kernel void asWritten(global float *a) { a[0] = exp(a[0]) * 0.5f; }
		kernel void scaled(global float *a, float by) { a[0] = exp(a[0]) * by; }
		kernel void doubled(global float *a, float by) { a[0] = exp(a[0]) * (by + by); }
		kernel void shifted(global float *a, float by) { a[0] = exp(a[0]) - by + a[1]; }`
	for _, c := range []struct {
		kernels string
		by      []float32
		hidden  int
	}{
		{"grow halve", nil, 1}, {"grow halveAndAdd", nil, 1}, {"grow triple", nil, 0}, {"grow square", nil, 0},
		{"inc asWritten", nil, 0}, {"inc halve", nil, 0},
		{"inc scaled", []float32{0.5}, 1}, {"inc scaled", []float32{-1}, 1}, {"inc scaled", []float32{0.3}, 0},
		{"inc doubled", []float32{0.25}, 1}, {"inc shifted", []float32{0}, 1}, {"inc shifted", []float32{2}, 0},
	} {
		t.Run(fmt.Sprint(c.kernels, c.by), func(t *testing.T) {
			r, args := record(t, source), []any{"a"}
			first, second, _ := strings.Cut(c.kernels, " ")
			r.launch(first, 1, 0, lo.Ternary(first == "inc", []any{"a", "a"}, args)...)
			for _, by := range c.by {
				args = append(args, int(math.Float32bits(by)))
			}
			r.launch(second, 1, 0, args...)
			r.run(nil).launches(1).has(c.hidden, "+ zero_")
		})
	}
}
