package random

import (
	"fmt"

	"github.com/fusec/fusec"
)

// A pattern is a way of writing source on which clang and a driver might differ.
type pattern struct {
	name string
	// What a program needs for it: text before the kernels, build options, and files to include.
	text, options string
	headers       map[string]string
	// uses are statements that make a new x from x and y.
	uses []string
}

// bits starts a block in which u and v are integers that come from x and y.
const bits = "{ uint u = as_uint(tame(x)) * 2654435761u, v = as_uint(tame(y)) + i; "

// No other code uses the names that are overloaded here, since to some drivers an overload hides the built-in.
var patterns = []pattern{
	{
		name: "overloads",
		text: `static __attribute__((overloadable)) float fmax(float a, int b) { return a - b; }`,
		uses: []string{"x = fmax(x, tame(y));", "x = fmax(x, i & 3) + y;"},
	},
	{
		name: "overloads that are not static",
		text: `__attribute__((overloadable)) float step(record r, float a) { return r.pair.y * a; }
			__attribute__((overloadable)) float step(float a, char b) { return a + b; }`,
		uses: []string{"x = step(x, 0.5f) + y;", "{ record r = {1, (float2)(x, y)}; x = step(r, x); }"},
	},
	{
		name: "inline functions",
		text: `extern inline float halve(float a) { return a * 0.5f; }
			static inline __attribute__((always_inline)) float blend(float a, float b) { return halve(a) - b; }`,
		uses: []string{"x = halve(x) + y;", "x = blend(x, y);"},
	},
	{name: "counting bits", uses: []string{
		bits + "x = __builtin_popcount(u) + __builtin_clz(v | 1) * y; }", bits + "x = __builtin_ctz(u | 256) - __builtin_parity(v) + y; }",
		bits + "x = __builtin_ffs(u & v) + (__builtin_expect(x > y, 1) ? y : 0); }",
	}},
	{name: "swapping bytes", uses: []string{bits + "x = (__builtin_bswap32(u) & 1023) * 0.01f + y; }"}},
	{name: "rotating bits", uses: []string{bits + "x = (__builtin_rotateleft32(u, v) ^ __builtin_bitreverse32(v)) % 1000; }"}},
	{name: "overflow", uses: []string{
		bits + "uint r; x = __builtin_add_overflow(u, v, &r) + y; x += r & 15; }",
		bits + "uint r; x = __builtin_mul_overflow(u >> 14, v >> 14, &r) - y; x += r & 15; }",
	}},
	{name: "vectors and blocks", uses: []string{
		"{ float4 v = (float4)(tame(x), tame(y), alpha, 1); x = __builtin_convertvector(__builtin_shufflevector(v, v, 1, 4), int2).y + y; }",
		"{ float p[2] = {x, y}, q[3] = {0}; __builtin_memcpy(q + 1, p, sizeof p); x = q[i % 3]; }",
	}},
	{name: "exact math", uses: []string{"x = __builtin_fabsf(x) - __builtin_floorf(y * 9);", "x = __builtin_isnan(x) ? y : __builtin_copysignf(x, y - 0.5f);"}},
	{name: "inexact math", uses: []string{"x = __builtin_sqrtf(fabs(x)) + y;", "x = __builtin_fmaf(x, y, alpha);"}},
	{name: "math from a library", uses: []string{"x = __builtin_sinf(tame(x)) * y;", "x = __builtin_expf(-fabs(x)) + y;"}},
	{
		name: "literals in options", options: `-DMARK='7' -DSPACE=' ' -D BREAK='\n'`,
		uses: []string{"x = x * (MARK % 8) + y;", "x = x / SPACE + y * BREAK;"},
	},
	{name: "quotes in options", options: `-DSUM="1 + 2"`, uses: []string{"x = x * SUM - y;"}},
	{
		name: "tests for built-ins",
		text: `#ifndef __has_builtin
			#define __has_builtin(name) 0
			#endif
			#if __has_builtin(__builtin_nondeterministic_value) || __has_builtin(__builtin_ia32_rdtsc)
			#define FOUND 0.5f
			#else
			#define FOUND 0.25f
			#endif`,
		uses: []string{"x = x * FOUND + y;"},
	},
	{
		name: "versions",
		text: `#if defined(__clang_major__) && __clang_major__ > 14
			#define AGE 3
			#elif __OPENCL_VERSION__ >= 300
			#define AGE 2
			#else
			#define AGE 1
			#endif`,
		uses: []string{"x = x - AGE * y;", "x = x + y * (__OPENCL_C_VERSION__ / 100);"},
	},
	{
		name: "pasted names",
		text: `#define HAS(extension) cl_khr_##extension
			#if HAS(fp16) || HAS(subgroups)
			#define EXTRA 2
			#else
			#define EXTRA 4
			#endif`,
		uses: []string{"x = x / EXTRA + y;"},
	},
	{
		name: "headers that macros name",
		text: `#define QUOTED(name) #name
			#define PART(n) QUOTED(part_##n.h)
			#include PART(1)`,
		headers: map[string]string{"part_1.h": "#ifdef cl_khr_int64_base_atomics\n#define PART_SCALE 0.75f\n#else\n#define PART_SCALE 1.25f\n#endif\n"},
		uses:    []string{"x = x * PART_SCALE - y;"},
	},
}

// sourceWith returns a program that has what some patterns need, and then some kernels.
func sourceWith(chosen []pattern, kernels string) fusec.Source {
	src := fusec.Source{Text: helpers, Headers: map[string]string{}}
	for _, p := range chosen {
		src.Text, src.Options = src.Text+p.text+"\n", src.Options+" "+p.options
		for name, text := range p.headers {
			src.Headers[name] = text
		}
	}
	src.Text += kernels
	return src
}

// rebuilt returns statements that set a or out to what it was, from its distance to the other.
func (w *writer) rebuilt() string {
	p, other, typ := "out", "a", "global "+w.types[2]+" *"
	if w.IntN(2) == 0 {
		p, other, typ = "a", "out", "global const "+w.types[0]+" *"
	}
	return fmt.Sprintf(w.pick(
		"{ ulong d = (ulong)%[1]s - (ulong)%[2]s; %[1]s = (%[3]s)((ulong)%[2]s + d); } ",
		"{ ulong d = (ulong)%[1]s ^ (ulong)%[2]s; %[1]s = (%[3]s)((ulong)%[2]s ^ d); } ",
		"{ long d[2]; d[0] = d[1] = (ulong)%[1]s - (ulong)%[2]s; %[1]s = (%[3]s)((ulong)%[2]s + d[n & 1]); } ",
		"{ ulong d = n > 0 ? (ulong)%[2]s - (ulong)%[1]s : 0; %[1]s = (%[3]s)((ulong)%[2]s + -d); } ",
	), p, other, typ)
}
