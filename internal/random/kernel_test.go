package random

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Every kernel works on the indices i below count, of a grid of n = w*h cells, in which g divides w. It reads
// a and b anywhere in their first 4n elements, and writes out where no other i does. So a launch has no race,
// as long as out is apart from a and b, or they are read only where the same i writes.
const signature = "kernel void %s(global const %s *a, %s const %s *b, global %s *out, local float *tile, int count, int n, int w, int g, float alpha)"

const helpers = `
constant float weights[4] = {0.25f, -1.5f, 3.0f, 0.125f};
typedef struct { char tag; float2 pair; } record;
float tame(float x) { return isnan(x) ? 1.0f : clamp(x, -1000.0f, 1000.0f); }
void swap(record *r) { r->pair = r->pair.yx; r->tag++; }
`

// A kernel is the source of one, and what a launch of it must respect.
type kernel struct {
	name, source string
	types        [3]string // of a, b and out
	shape        shape
	// inPlace is set if a is read only where out is written, so that the two may be the same.
	inPlace bool
	// stencil is set if it is worth running again on its own result.
	stencil bool
}

// A shape is how a kernel gets its indices from its range.
type shape int

const (
	line shape = iota
	offsetLine
	plane
	cube
	strided    // a grid-stride loop
	groups     // whole work-groups of g, with barriers
	fewGroups  // the same, each taking several tiles in turn
	tiles      // whole work-groups of g by 1, in two dimensions
	rows       // a work-group of g for each row of w
	ownRows    // a work-item for each row
	stridedSum // work-groups of g that sum in a grid-stride loop
)

type writer struct {
	*rand.Rand
	kernel
	space    string // of b
	patterns []pattern
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *writer) own() string {
	return w.pick("i", "i", "i", "(i / w) * w + i % w", "(size_t)i", "(i & ~7) | (i & 7)", "i * 4 / 4", "clamp(i, 0, n - 1)",
		"(uint)(i + 3) - 3u", "mad24(i / w, w, i % w)", "((i >> 2) << 2) + i % 4", "(long)i + n - n")
}

// distinct returns an index that differs for each i.
func (w *writer) distinct() string {
	switch p := w.IntN(20); {
	case p < 13:
		return w.own()
	case p < 16:
		return w.pick("i / g * g + g - 1 - i % g", "(i ^ 1) < n ? i ^ 1 : i", "i - i % g + (i + 1) % g")
	}
	return w.pick("n - 1 - i", "2 * i", "2 * i + 1", "i + 1", "i + n", "(i % w) * (n / w) + i / w", "(i + 5) % n")
}

func (w *writer) anywhere() string {
	if w.IntN(6) > 0 {
		return w.distinct()
	}
	return w.pick("max(i - 1, 0)", "min(i + 1, n - 1)", "i % w", "i / w", "i / 2", "0", "i / g", "(uchar)i % n", "(i - 1u) % n",
		"(uint)i * i % n", "convert_uint_sat(alpha * 7) % n", "convert_uint_sat("+w.load(1, "i")+" * 50) % n")
}

var pointers = [3]string{"a", "b", "out"}

func (w *writer) element(which int, index string) string {
	p, t := pointers[which], w.types[which]
	if which == 1 || w.IntN(6) > 0 {
		return fmt.Sprintf("%s[%s]", p, index)
	}
	return fmt.Sprintf(w.pick("*(%[1]s + (%[2]s))", "*(global %[3]s *)((global char *)%[1]s + sizeof(%[3]s) * (%[2]s))",
		"((global %[3]s *)((ulong)%[1]s + sizeof(%[3]s)))[(long)(%[2]s) - 1]"), p, index, t)
}

func (w *writer) load(which int, index string) string {
	if w.types[which] == "half" {
		return fmt.Sprintf("vload_half(%s, %s)", index, pointers[which])
	}
	return "(float)" + w.element(which, index)
}

func (w *writer) store(index, value string) string {
	switch t := w.types[2]; t {
	case "half":
		return fmt.Sprintf("vstore_half(tame(%s), %s, out);", value, index)
	case "float", "double":
		return fmt.Sprintf("%s = tame(%s);", w.element(2, index), value)
	}
	return fmt.Sprintf("%s = (int)(tame(%s) * 9);", w.element(2, index), value)
}

// compute returns statements that make a new x from x and y.
func (w *writer) compute() string {
	if len(w.patterns) > 0 && w.IntN(5) < 2 {
		return w.pick(w.patterns[w.IntN(len(w.patterns))].uses...)
	}
	for {
		// PoCL's compiler may never end on source that has both a barrier and a jump into a loop.
		if text := w.anyComputation(); w.shape < groups || !strings.Contains(text, "goto") {
			return text
		}
	}
}

func (w *writer) anyComputation() string {
	return w.pick(
		"x = x * y + alpha;", "x = x + y;", "x = x * y;", "x = alpha * x - y;", "x = x / (fabs(y) + alpha);", "x = x / alpha + y / g;",
		"x = sqrt(fabs(x)); x += y;", "x = 1 / (fabs(x) + 1) + y;", "x = exp(-fabs(x)) * y;", "x = pow(fabs(x) + 1, alpha) - y;",
		"x = x > y ? sin(x) : y * weights[i & 3];", "{ float c; x = sincos(x, &c) + c * y; }", "x = mix(x, y, 0.25f) + (i & 15) + native_log(fabs(y) + 1);",
		"switch (i % 5) { case 0: x += y; break; case 1: x *= 2; case 3: x -= y; break; default: x = y; }",
		"for (int k = 0; k < 9; k++) { if (k == i % 4) continue; x = x * 0.5f + y; if (x > 1.5f) break; }",
		"{ int k = i & 3; do x = x / (k + 2) + y; while (k--); }",
		"{ float p[4] = {x, y, x + y, alpha}; p[i & 3] += 1; x = p[(i >> 1) & 3]; }",
		"{ record r = {1, (float2)(x, y)}, s = r; swap(&s); x = s.pair.x * s.tag - r.pair.x; }",
		"{ float4 v = (float4)(x, y, alpha, 1); v.xz = v.wy; x = dot(v, fabs(v)) - dot(x, y); }",
		"{ int k = 0; if (x > y) goto inside; again: x += 0.25f; inside: x *= 0.5f; if (++k < 3) goto again; }",
		"{ union { float f; ushort s[2]; } u = {x}; u.s[0] = 0; x = u.f + y; }",
	)
}

// elementwise returns the work of one i.
func (w *writer) elementwise(leave string) string {
	if w.shape != offsetLine && w.IntN(4) == 0 || w.shape == plane && w.IntN(3) == 0 {
		return w.neighbours()
	}
	to, from, other := w.distinct(), w.anywhere(), w.anywhere()
	if w.IntN(3) == 0 {
		from, w.inPlace = to, true
	}
	read := func(from string) string {
		return fmt.Sprintf("float x = %s, y = %s; %s", w.load(0, from), w.load(1, other), w.compute())
	}
	switch w.IntN(16) {
	case 0:
		return fmt.Sprintf("if (%s) %s; %s %s", w.pick("i % 3 == 1", "i < 5", "i >= n / 2", "i & 4"), leave, read(from), w.store(to, "x"))
	case 1:
		return fmt.Sprintf("%s if (y > 0.5f) %s", read(from), w.store(to, "x"))
	case 2:
		return fmt.Sprintf("%s if (x > y) { %s } else { %s }", read(from), w.store(to, "x"), w.store(to, "-y"))
	case 3:
		return fmt.Sprintf("%s x += %s; %s", read(from), w.load(2, to), w.store(to, "x"))
	case 4, 5: // several elements for each i
		slot, loop := w.pick("k * n + i", "i * 3 + k", "i * 4 + k"), w.pick("", "\n#pragma unroll 1\n")+"for (int k = 0; k < 3; k++)"
		w.inPlace = false
		if w.IntN(2) == 0 {
			return fmt.Sprintf("%s %s %s", read(from), loop, w.store(slot, "x + k"))
		}
		return fmt.Sprintf("float sum = 0; %s { %s sum += x; } %s", loop, read(slot), w.store(to, "sum"))
	case 6:
		w.inPlace = false
		if w.types[2] == "int" {
			return fmt.Sprintf("%s atomic_add(out + %s, (int)tame(x));", read(from), w.pick("i % 8", "i", "convert_uint_sat(y * 9) % n"))
		} else if w.types[0] == "float" && w.types[2] == "float" {
			return "vstore4(clamp(vload4(i, a).wzyx * alpha + 1, -9.0f, 9.0f), i, out);"
		}
	case 7:
		if w.types[0] == "float" && w.types[1] == "float" && w.space == "global" {
			return fmt.Sprintf("global const float *p = i %% 3 ? a : b; float x = p[%s]; %s", from, w.store(to, "x * alpha"))
		}
	}
	return read(from) + " " + w.store(to, "x")
}

// neighbours returns the work of one i that reads the cells round its own.
func (w *writer) neighbours() string {
	w.stencil, w.types[2] = true, w.types[0]
	edge, sum := w.pick("clamp", "wrap", "keep", "skip", "zero"), "0"
	for range 2 + w.IntN(2) {
		dx, dy := w.IntN(3)-1, w.IntN(3)-1
		at := w.load(0, fmt.Sprintf("i + %d * w + %d", dy, dx))
		switch edge {
		case "clamp":
			at = w.load(0, fmt.Sprintf("clamp(cy + %d, 0, h - 1) * w + clamp(cx + %d, 0, w - 1)", dy, dx))
		case "wrap":
			at = w.load(0, fmt.Sprintf("(cy + h + %d) %% h * w + (cx + w + %d) %% w", dy, dx))
		case "zero":
			at = fmt.Sprintf("((uint)(cx + %d) < w && (uint)(cy + %d) < h ? %s : 0)", dx, dy, at)
		}
		sum = fmt.Sprintf("%s * 0.5f + %s", sum, at)
	}
	const border = "cx == 0 || cy == 0 || cx == w - 1 || cy == h - 1"
	work := fmt.Sprintf("float x = %s, y = %s; %s %s", sum, w.load(1, w.own()), w.pick("x *= alpha;", "x = x / 3 + y;", w.compute()), w.store("i", "x"))
	switch edge {
	case "keep":
		work = fmt.Sprintf("if (%s) { %s } else { %s }", border, w.store("i", w.load(0, "i")), work)
	case "skip":
		work = fmt.Sprintf("if (!(%s)) { %s }", border, work)
	}
	if w.shape == plane {
		return "int cx = column, cy = get_global_id(1), h = n / w; " + work
	}
	return "int cx = i % w, cy = i / w, h = n / w; " + work
}

// reduction returns a kernel that sums over a loop, in an order that shows in the bits.
func (w *writer) reduction() string {
	loop := map[shape]string{
		rows:       "for (int c = l; c < w; c += g) { int i = get_group_id(0) * w + c;",
		ownRows:    "for (int c = 0; c < w; c++) { int i = get_global_id(0) * w + c;",
		stridedSum: "for (int i = get_global_id(0); i < count; i += get_global_size(0)) {",
	}[w.shape]
	text := fmt.Sprintf("float sum = 0; %s%s float x = %s, y = %s; %s sum = sum * 0.75f + x; %s } ",
		w.pick("", "", "\n#pragma unroll 1\n"), loop, w.load(0, w.pick("i", "i", "i", w.anywhere())), w.load(1, w.pick("i", "i / w", "i % w")),
		w.compute(), w.pick("", "", w.store("i + n", "x")))
	if w.shape == ownRows {
		return text + w.store("get_global_id(0)", "sum")
	}
	return "int l = get_local_id(0); " + text + "tile[l] = sum; for (int s = g / 2; s > 0; s >>= 1) { barrier(CLK_LOCAL_MEM_FENCE); " +
		"if (l < s) tile[l] += tile[l + s]; } if (l == 0) " + w.store("get_group_id(0)", "tile[0]")
}

// grouped returns the work of one i of a work-group that works together.
func (w *writer) grouped() string {
	const wait = "barrier(CLK_LOCAL_MEM_FENCE); "
	spare := func() string { return w.pick("", "", wait, "barrier(CLK_GLOBAL_MEM_FENCE); ") }
	start := fmt.Sprintf("int l = get_local_id(0); float x = %s, y = %s; %s %s", w.load(0, w.anywhere()), w.load(1, w.own()), w.compute(), spare())
	switch w.IntN(5) {
	case 0:
		return start + "tile[l] = x; for (int s = g / 2; s > 0; s >>= 1) { " + wait + "if (l < s) tile[l] += tile[l + s]; } if (l == 0) " + w.store("i / g", "tile[0]")
	case 1:
		return start + "for (int r = 0; r < " + w.pick("2", "40", "1 + i / g % 3") + "; r++) { mine[l] = x; " + wait + spare() +
			"x = 0.5f * (x + mine[(l + 1) % g]); " + wait + "} " + w.store(w.distinct(), "x")
	case 2: // through global memory
		return start + w.store("i", "x") + " barrier(CLK_GLOBAL_MEM_FENCE); y = " + w.load(2, "i - l + (l + 1) % g") + "; " + w.store("i + n", "y")
	case 3: // the barrier is not needed
		return start + "mine[l] = x; " + wait + w.store(w.distinct(), "mine[l] + y")
	}
	return start + "tile[l] = x; " + wait + spare() + w.store(w.distinct(), "tile[g - 1 - l] - y") + spare()
}

func newKernel(random *rand.Rand, name string, patterns []pattern) kernel {
	w := &writer{Rand: random, kernel: kernel{name: name}, patterns: patterns}
	for i := range w.types {
		w.types[i] = "float"
		if w.IntN(5) == 0 {
			w.types[i] = w.pick("int", "int", "uchar", "half", "double")
		}
	}
	w.space = w.pick("global", "global", "global", "constant")
	shapes := []shape{line, line, line, line, line, offsetLine, plane, plane, plane, cube, strided, groups, groups, fewGroups, tiles, rows, rows, ownRows, stridedSum}
	w.shape = shapes[w.IntN(len(shapes))]
	var body string
	switch w.shape {
	case line:
		body = "int i = " + w.pick("get_global_id(0)", "get_global_id(0)", "get_group_id(0) * get_local_size(0) + get_local_id(0)") +
			"; if (i >= count) return; " + w.elementwise("return")
	case offsetLine:
		body = "int i = get_global_id(0); if (i < count) { " + w.elementwise("return") + " }"
	case plane:
		body = "int column = get_global_id(0), i = get_global_id(1) * w + column; if (column >= w || get_global_id(1) >= n / w) return; " + w.elementwise("return")
	case cube:
		body = "int i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * g + get_global_id(0); " + w.elementwise("return")
	case strided:
		body = "for (int i = get_global_id(0); i < count; i += get_global_size(0)) { " + w.elementwise("continue") + " }"
	case groups:
		body = "local float mine[32]; int i = get_global_id(0); " + w.grouped()
	case fewGroups:
		body = "local float mine[32]; for (int first = get_group_id(0) * g; first < n; first += get_global_size(0)) { " +
			"int i = first + get_local_id(0); " + w.grouped() + " barrier(CLK_LOCAL_MEM_FENCE); }"
	case tiles:
		body = "local float mine[32]; int i = get_global_id(1) * w + get_global_id(0); " + w.grouped()
	default:
		body = w.reduction()
	}
	if w.IntN(24) == 0 { // seldom, since it does not fuse
		body = w.rebuilt() + body
	}
	w.source = fmt.Sprintf(signature, name, w.types[0], w.space, w.types[1], w.types[2]) + " {\n  " + body + "\n}\n"
	return w.kernel
}
