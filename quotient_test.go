package fusec_test

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes/simplify"
)

// nearTie returns two doubles whose quotient is all but halfway between two others: a / b is (m - off/b) / 2⁵⁴, for an odd m.
func nearTie(random *rand.Rand) (a, b float64) {
	modulus := new(big.Int).Lsh(big.NewInt(1), 54)
	for {
		divisor, off := random.Int64N(1<<52)|1<<52|1, random.Int64N(1<<random.IntN(48))|1
		if random.IntN(2) == 0 {
			off = -off
		}
		inverse := new(big.Int).ModInverse(big.NewInt(divisor), modulus).Uint64()
		m := inverse * uint64(off) % (1 << 54)
		high, low := bits.Mul64(m, uint64(divisor))
		if m >= 1<<53 {
			return float64((high<<11 | low>>53 + 1) / 2), float64(divisor)
		}
	}
}

// hardQuotients returns pairs of special numbers, of any bits, and of near ties at any scale, where they overflow and underflow too.
func hardQuotients(count int) (a, b []float64) {
	special := []float64{0, 1, 3, math.Inf(1), math.NaN(), math.MaxFloat64, 0x1p1022, 0x1p-1022, 0x1p-1023, 0x1p-900, 0x1p-1074, 0x3p-1074, 2 - 0x1p-52}
	for _, x := range special {
		for _, y := range special {
			a, b = append(a, x, -x, x, -x), append(b, y, y, -y, -y)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for len(a) < count {
		x, y := nearTie(random)
		scaled := func(x float64) float64 { return math.Ldexp(x, random.IntN(2100)-1127) }
		a = append(a, x, -x, scaled(x), scaled(x), math.Float64frombits(random.Uint64()))
		b = append(b, y, scaled(y), -y, scaled(y), math.Float64frombits(random.Uint64()))
	}
	return a, b
}

// expectQuotients runs a kernel (a, b, out) over hard pairs, and compares with the host's division.
func expectQuotients(r *rig, text string, want func(a, b float64) float64) {
	r.Helper()
	a, b := hardQuotients(1 << 18)
	var memory [3]fusec.Ptr[float64]
	for i, contents := range [][]float64{a, b, a} {
		memory[i] = get(fusec.Alloc[float64](r.device, len(a)))(r)
		r.ok(memory[i].Write(r.Context(), contents))
	}
	launch := fusec.Launch(r.build(text).Kernels()[0], fusec.Items(len(a)), memory[0], memory[1], memory[2])
	r.run(r.record(launch), fusec.Fuse(fusec.Never))
	results := make([]float64, len(a))
	r.ok(memory[2].Read(r.Context(), results))
	for i, got := range results {
		if want := want(a[i], b[i]); math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
			r.Fatalf("%x and %x give %x, want %x, in\n%s", a[i], b[i], got, want, text)
		}
	}
}

func rigWithDoubles(t *testing.T) *rig {
	r := newRig(t)
	if !slices.Contains(r.device.Info().FMA, ir.F64) {
		t.Skip("the device has no fused multiply-add of doubles")
	}
	return r
}

func quotientKernel(value string) string {
	return "kernel void k(global const double *x, global const double *y, global double *out) {" +
		"size_t i = get_global_id(0); double a = x[i], b = y[i]; out[i] = " + value + "; }"
}

func generatedQuotient(r *rig, value, options string) string {
	program := get(r.device.Build(r.Context(), fusec.Source{Text: quotientKernel(value), Options: options}))(r)
	target := ir.Target{Quirks: []string{string(quirk.SlowQuotients)}}
	return codegen.Generate(simplify.Variables(program.Kernels()[0].IR()), codegen.Options{Target: target}).Source
}

func TestOwnQuotientsAreRoundedCorrectly(t *testing.T) {
	r := rigWithDoubles(t)
	for value, want := range map[string]func(a, b float64) float64{
		"a / b":     func(a, b float64) float64 { return a / b },
		"3 / b":     func(_, b float64) float64 { return 3 / b },
		"a / -6":    func(a, _ float64) float64 { return a / -6 },
		"a / 1e308": func(a, _ float64) float64 { return a / 1e308 },
	} {
		code := generatedQuotient(r, value, "")
		if !strings.Contains(code, "= fusec_quotient(") {
			t.Fatalf("%s is left to the driver:\n%s", value, code)
		}
		expectQuotients(r, code, want)
	}
}

func TestAnySeedGivesTheRightQuotient(t *testing.T) {
	// The seeds are off by 2⁻⁸ to 2⁻³⁹, to either side.
	value := "fusec_quotient(a, b, 1 / b * (1 + ldexp(1 - (i % 61) / 30.0, -8 - (int)(i % 32))))"
	text := "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" + numerics.Quotients + quotientKernel(value)
	expectQuotients(rigWithDoubles(t), text, func(a, b float64) float64 { return a / b })
}

func TestQuotientsThatADriverDoesBetter(t *testing.T) {
	r := rigWithDoubles(t)
	for value, options := range map[string]string{"a / 4": "", "1 / b": "", "(float)a / 3.0": "", "(float)a / (float)b": "", "a / b": "-cl-fast-relaxed-math"} {
		if code := generatedQuotient(r, value, options); strings.Contains(code, "fusec_quotient") {
			t.Errorf("%s %s:\n%s", value, options, code)
		}
	}
}
