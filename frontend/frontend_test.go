package frontend

import (
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/ir"
)

// eachClang runs a test with every clang that is installed.
func eachClang(t *testing.T, test func(t *testing.T)) {
	t.Run("default", test)
	for version := clang.Oldest; version <= clang.Newest; version++ {
		if path, err := exec.LookPath(fmt.Sprint("clang-", version)); err == nil {
			t.Run(fmt.Sprint(version), func(t *testing.T) {
				t.Setenv("FUSEC_CLANG", path)
				test(t)
			})
		}
	}
}

func compile(t *testing.T, text, options string) []Kernel {
	t.Helper()
	program, err := Compile(t.Context(), Source{Name: "größe 1.cl", Text: text, Options: options})
	if err != nil {
		t.Fatal(err)
	}
	return program.Kernels
}

func TestRewrite(t *testing.T) {
	for _, c := range [][2]string{
		{`  store ptr addrspace(1) %0, ptr %7, align 8`, `  store i8 addrspace(1)* %0, i8* %7, align 8`},
		{`declare void @f(ptr, ptr noundef captures(none), ptr) #1`, `declare void @f(i8*, i8*, i8*)`},
		{`  %ptr = zext nneg i32 %nsw to i64`, `  %ptr = zext i32 %nsw to i64`},
		{`@s = constant [12 x i8] c"ptr nsw 0x1\00"`, `@s = constant [12 x i8] c"ptr nsw 0x1\00"`},
		{`  %1 = alloca target("spirv.Image", void, 1), align 8`, `  %1 = alloca i8*, align 8`},
		{`  %2 = add <2 x i32> %1, splat (i32 7)`, `  %2 = add <2 x i32> %1, <i32 7, i32 7>`},
		{`  %2 = fmul float %1, -2.000000e+00`, `  %2 = fmul float %1, bitcast (i32 -1073741824 to float)`},
		{`  ret float 0xFFFFFFFFE0000000`, `  ret float bitcast (i32 -1 to float)`},
		{`  %2 = getelementptr inbounds nuw <3 x float>, ptr %1, i32 0`, `  %2 = getelementptr [4 x float], i8* %1, i32 0`},
		{
			`  %2 = load i16, ptr getelementptr (i8, ptr getelementptr (%s, ptr @g, i64 1), i64 2)`,
			"  %hoisted.1 = getelementptr %s, i8* @g, i64 1\n  %hoisted.2 = getelementptr i8, i8* %hoisted.1, i64 2\n  %2 = load i16, i8* %hoisted.2",
		},
	} {
		if got, _ := rewrite(c[0]); got != c[1]+"\n" {
			t.Errorf("%s\nbecame\n%swant\n%s", c[0], got, c[1])
		}
	}
}

func TestEachKernelIsReadOrRefusedByItself(t *testing.T) {
	const text = `
		int outside(int x);
		int down(int x) { return x ? down(x - 1) : 0; }
		kernel void plain(global int *a) { global uint2 *loosely = a; loosely->y = 1; }
		kernel void image(read_only image2d_t in, global float4 *a) { a[0] = read_imagef(in, (int2)(0, 0)); }
		kernel void assembly(global int *a) { __asm__ volatile(""); }
		kernel void undefined(global int *a) { a[0] = outside(1); }
		kernel void recursive(global int *a) { a[0] = down(a[1]); }`
	want := []string{"", "image2d_t", "inline assembly", "outside, which it does not define", "down calls itself"}
	eachClang(t, func(t *testing.T) {
		kernels := compile(t, text, "-cl-std=CL2.0")
		if len(kernels) != len(want) {
			t.Fatalf("found %d kernels", len(kernels))
		}
		for i, k := range kernels {
			if got := k.Code.Opaque; !strings.Contains(got, want[i]) || want[i] == "" && got != "" {
				t.Errorf("%s: got %q, want %q", k.Code.Name, got, want[i])
			}
		}
	})
}

func TestGenericPointersFindTheirMemory(t *testing.T) {
	const text = `void add(float *to) { *to += 1; }
		kernel void k(global float *out, local float *tile, int which) {
			float x = 0;
			add(&x);
			add(which ? (float *)out : (float *)tile);
			out[1] = work_group_reduce_add(x);
		}`
	eachClang(t, func(t *testing.T) {
		k, got := compile(t, text, "-cl-std=CL2.0")[0].Code, map[string]int{}
		for v := range ir.Walk(k.Body) {
			if v.Op == ir.OpStore {
				got[fmt.Sprint(v.Mem.Name, " ", v.Pos, " ", v.Guard != nil)]++
			}
		}
		want := map[string]int{"out größe 1.cl:1 true": 1, "tile größe 1.cl:1 true": 1, "out größe 1.cl:6 false": 1}
		if !reflect.DeepEqual(got, want) || k.Std != "CL2.0" || !k.Any(func(v *ir.Value) bool { return v.Op == ir.OpCollective }) {
			t.Errorf("got stores %v in\n%s", got, k)
		}
	})
}

func TestParameterTypes(t *testing.T) {
	const text = `typedef uint id; typedef struct { char c; id pair[2]; float2 v; union { short s; long l; } u; } thing;
		kernel void k(global const id *restrict a, thing t, id n) {}`
	want := []Type{
		{Size: 8, Target: &Type{Name: "uint", Size: 4}},
		{Size: 32, Fields: []Field{{0, "char"}, {4, "uint"}, {8, "uint"}, {16, "float"}, {20, "float"}, {24, "short"}}},
		{Name: "uint", Size: 4, Fields: []Field{{0, "uint"}}},
	}
	eachClang(t, func(t *testing.T) {
		if got := compile(t, text, "")[0].Params; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestGivenMacrosReplaceClangs(t *testing.T) {
	const text = `#define HAS(e) cl_khr_##e
		#if HAS(fp16) || !HAS(fp64)
		kernel void wrong() {}
		#else
		kernel void right() {}
		#endif`
	eachClang(t, func(t *testing.T) {
		p, err := Compile(t.Context(), Source{Text: text, Macros: func([]string) (map[string]string, error) {
			return map[string]string{"cl_khr_fp64": "1"}, nil
		}})
		if err != nil || len(p.Kernels) != 1 || p.Kernels[0].Code.Name != "right" {
			t.Errorf("got %+v, %v", p, err)
		}
	})
}

func TestFailures(t *testing.T) {
	if _, err := Compile(t.Context(), Source{Name: "k.cl", Text: "\nkernel void k() { x; }"}); err == nil || !strings.Contains(err.Error(), "k.cl:2") {
		t.Errorf("bad source: got %v", err)
	}
	if _, err := Compile(t.Context(), Source{Options: "-Xclang -load"}); err == nil || !strings.Contains(err.Error(), "not an OpenCL build option") {
		t.Errorf("a flag of clang's: got %v", err)
	}
	t.Setenv("FUSEC_CLANG", "no-such-clang")
	if _, err := Compile(t.Context(), Source{}); !errors.Is(err, ErrNoClang) {
		t.Errorf("no clang: got %v", err)
	}
}
