package frontend

import (
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec/ir"
)

func TestAttributesAreFoundWhereverTheyAreSpelled(t *testing.T) {
	const text = `enum { WIDE = 4 };
		#define ODD(n) __attribute__((acme(n)))
		typedef struct __attribute__((packed, other)) { int x; } thing;
		constant int table[] = {1, 2}, size = sizeof(thing);
		__attribute__((on_a_helper)) int helper(int x) { return x; }
		ODD(1) kernel void declared(global int *a);
		kernel void plain(global int *a __attribute__((unused))) { __attribute__((inside)) int x = 1; *a = x; }
		kernel void declared(global int *a) { *a = 1; }
		kernel void __attribute__((intel_reqd_sub_group_size(2 * WIDE), always_inline)) sized(global int *a) { __asm__ volatile(""); }
		#pragma clang attribute push(__attribute__((no_stack_protector)), apply_to = function)
		kernel void pushed(global int *a) { *a = 1; }
		#pragma clang attribute pop
		kernel void last(global int *a) ODD(2) { *a = 1; }`
	want := map[string][]string{
		"declared": {"__attribute__((acme(1)))"}, "sized": {"__attribute__((intel_reqd_sub_group_size(8)))"},
		"pushed": {"__attribute__((no_stack_protector))"}, "last": {"__attribute__((acme(2)))"}, "plain": nil,
	}
	eachClang(t, func(t *testing.T) {
		kernels := compile(t, text, "")
		if len(kernels) != len(want) {
			t.Fatalf("found %d kernels", len(kernels))
		}
		for _, k := range kernels {
			if !slices.Equal(k.Code.Attributes, want[k.Code.Name]) {
				t.Errorf("%s has %q", k.Code.Name, k.Code.Attributes)
			}
		}
	})
}

func TestOverloadsAreResolvedAsTheDriverDoes(t *testing.T) {
	const text = `static __attribute__((overloadable)) float max(float a, int b) { return a + b; }
		kernel void k(global float *a) { a[0] = max(a[1], 0.5f); }`
	eachClang(t, func(t *testing.T) {
		for _, hides := range []bool{false, true} {
			p, err := Compile(t.Context(), Source{Text: text, Overloads: func() (bool, bool, error) { return hides, hides, nil }})
			if err != nil {
				t.Fatal(err)
			}
			if k := p.Kernels[0].Code; k.Opaque != "" || k.Any(func(v *ir.Value) bool { return v.Name == "max(float,float)" }) == hides {
				t.Errorf("where an overload hides built-ins (%t), got\n%s", hides, k)
			}
		}
	})
}

func TestAnOverloadThatTheDriverReplacesIsNotRead(t *testing.T) {
	const text = `__attribute__((overloadable)) float max(float a, int b) { return a + b; }
		kernel void k(global float *a) { a[0] = max(a[1], 2); }`
	for _, replaced := range []bool{false, true} {
		p, err := Compile(t.Context(), Source{Text: text, Overloads: func() (bool, bool, error) { return false, replaced, nil }})
		if err != nil {
			t.Fatal(err)
		}
		if reason := p.Kernels[0].Code.Opaque; strings.Contains(reason, "not static") != replaced {
			t.Errorf("where it is replaced (%t), got %q", replaced, reason)
		}
	}
}

func TestAnOverloadIsReadIfNoBuiltInHasAsManyParameters(t *testing.T) {
	const text = `#define OWN __attribute__((overloadable))
		OWN int max(int a, int b, int c) { return a + b + c; }
		OWN int clamp(int a, int b) { return a - b; }
		OWN float length(float x, float y) { return x * y; }
		OWN int rotate(int a, int b) { return 1; }
		kernel void other(global int *a) { a[0] = max(a[1], a[2], 3) + clamp(a[1], 2) + length(2.0f, 3.0f); }
		kernel void same(global int *a) { a[0] = rotate(a[1], 2); }`
	p, err := Compile(t.Context(), Source{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	if other, same := p.Kernels[0].Code.Opaque, p.Kernels[1].Code.Opaque; other != "" || !strings.Contains(same, "very signature") {
		t.Errorf("got %q and %q", other, same)
	}
}

func TestHalvesAreLoadedOnADeviceWithoutHalfArithmetic(t *testing.T) {
	const text = "#ifdef cl_khr_fp16\n#error\n#endif\nkernel void k(global half *h, global float *a) { *a = vload_half(0, h); }"
	eachClang(t, func(t *testing.T) {
		p, err := Compile(t.Context(), Source{Text: text, Macros: func([]string) (map[string]string, error) { return nil, nil }})
		if err != nil || p.Kernels[0].Code.Opaque != "" {
			t.Errorf("got %v, %v", p.Kernels, err)
		}
	})
}

func TestInexactBuiltinsKeepTheirNames(t *testing.T) {
	const text = `kernel void k(global float *a, global double *b) {
		int e; float whole;
		a[0] = __builtin_sinf(a[0]) + __builtin_tanf(a[1]) + __builtin_ldexpf(a[2], 3) + __builtin_floorf(a[3]) + __builtin_lrintf(a[4]);
		a[1] = __builtin_frexpf(a[5], &e) + __builtin_modff(a[6], &whole) + __builtin_cbrtf(a[7]) + __builtin_powif(a[8], e);
		a[2] = whole;
		b[0] = __builtin_fmod(b[0], b[1]); }`
	eachClang(t, func(t *testing.T) {
		k := compile(t, text, "")[0].Code
		for name := range strings.FieldsSeq(`__builtin_sinf(float) __builtin_tanf(float) __builtin_ldexpf(float,int) floor(float)
			__builtin_lrintf(float) __builtin_frexpf(float,*int) __builtin_modff(float,*float) __builtin_cbrtf(float)
			__builtin_powif(float,int) __builtin_fmod(double,double)`) {
			if !k.Any(func(v *ir.Value) bool { return v.Name == name }) {
				t.Fatalf("no %s in\n%s", name, k)
			}
		}
	})
}
