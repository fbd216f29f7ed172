package random

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Kernels over grids, as solvers have them. Each takes three fields o, a and b with their own pitches, a table c of
// coefficients, the grid's size, and the time. It writes only o, which the graph keeps apart from a and b, so none races.

const gridPrelude = `
#define FIELD(p) global T *p, int p##w, int p##h, int p##s
#define PARAMETERS FIELD(o), FIELD(a), FIELD(b), global const T *c, int w, int h, int d, int t
#define AT(p, x, y, z) p[(((z) * p##h + (y)) * p##w + (x)) * p##s]
#define CLAMPED(i, n) clamp(i, 0, n - 1)
#define NEAREST(i, n) ((i) < 0 ? 0 : (i) >= n ? n - 1 : (i))
#define PERIODIC(i, n) (((i) + n) % n)
#define JOINED(i, n) ((i) < 0 ? (i) + n : (i) >= n ? (i) - n : (i))
#define MIRRORED(i, n) ((i) < 0 ? -(i) : (i) >= n ? 2 * n - 2 - (i) : (i))
`

// A cover is the range over which a grid kernel is launched.
type cover int

const (
	boxed    cover = iota // the grid, perhaps padded
	flat                  // its cells in a line
	inset                 // its inside, by an offset or by adding to the ids
	halved                // every other cell of each row
	coarse                // every other cell along each axis
	side                  // all axes but one
	onePoint              // a single work-item
)

type gridKernel struct {
	name, body string
	shape      cover
	// axis is the one that a side leaves out, and border the cells that an inset one does.
	axis, border int
	offset       bool
}

type gridWriter struct {
	*rand.Rand
	dims    int
	element string
}

var (
	coordinates = []string{"x", "y", "z"}
	extents     = []string{"w", "h", "d"}
)

func oneOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (g gridWriter) kernel(name string) gridKernel {
	k := oneOf(g.Rand, g.stencil, g.stencil, g.stencil, g.stencil, g.stencil, g.halo, g.halo, g.chessboard, g.push, g.source, g.transfer)()
	k.name = name
	return k
}

func (g gridWriter) each(join string, f func(x, n string) string) string {
	var parts []string
	for axis := range g.dims {
		parts = append(parts, f(coordinates[axis], extents[axis]))
	}
	return strings.Join(parts, join)
}

// ids returns the start of a kernel that has a cell for each work-item.
func (g gridWriter) ids(k gridKernel) string {
	if k.shape == flat {
		return "int i = get_global_id(0), x = i % w, y = i / w % h, z = i / (w * h); if (i >= w * h * d) return; "
	}
	text := "int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); "
	if k.shape == inset && !k.offset {
		text += g.each("", func(x, _ string) string { return fmt.Sprintf("%s += %d; ", x, k.border) })
	}
	return text + "if (x >= w || y >= h || z >= d) return; "
}

func (g gridWriter) outside(border int) string {
	return g.each(" || ", func(x, n string) string { return fmt.Sprintf("%s < %d || %[1]s >= %[3]s - %[2]d", x, border, n) })
}

// neighbour returns a field's word near the cell, with an edge rule applied to each coordinate that moves.
func (g gridWriter) neighbour(field string, radius int, edge string) string {
	at, inside := []string{"x", "y", "z"}, "1"
	for range 1 + g.IntN(4)/3 {
		axis := g.IntN(g.dims)
		moved := fmt.Sprintf("%s + %d", coordinates[axis], g.IntN(2*radius+1)-radius)
		if g.IntN(8) == 0 {
			moved = fmt.Sprintf("%s - (%s ? %d : 0)", coordinates[axis], g.positive("AT(b, x, y, z)"), radius)
		}
		at[axis], inside = moved, inside+fmt.Sprintf(" && %s >= 0 && %[1]s < %s", moved, extents[axis])
		if edge != "" && edge != "zero" {
			at[axis] = fmt.Sprintf("%s(%s, %s)", edge, moved, extents[axis])
		}
	}
	word := fmt.Sprintf("AT(%s, %s)", field, strings.Join(at, ", "))
	if edge == "zero" {
		return fmt.Sprintf("(%s ? %s : (T)0)", inside, word)
	}
	return word
}

func (g gridWriter) integers() bool { return g.element == "uint" || g.element == "uchar" }

func (g gridWriter) positive(word string) string {
	if g.integers() {
		return "(" + word + " & 2) != 0"
	}
	return word + map[bool]string{true: ".x"}[g.element == "float2"] + " > 0.45f"
}

// blend returns a sum of terms that stays about as large as they are, and in which each has its own weight.
func (g gridWriter) blend(terms []string) string {
	for i, term := range terms {
		terms[i] = fmt.Sprintf("(T)%.4ff * %s", (0.6+0.7*g.Float64())/float64(len(terms)), term)
		if g.integers() {
			terms[i] = fmt.Sprintf("%du * %s", 2*g.IntN(9)+1, term)
		}
	}
	return strings.Join(terms, " + ")
}

func (g gridWriter) stencil() gridKernel {
	k := gridKernel{shape: oneOf(g.Rand, boxed, boxed, boxed, flat), border: oneOf(g.Rand, 1, 1, 1, 2)}
	edge := oneOf(g.Rand, "", "", "", "", "CLAMPED", "NEAREST", "PERIODIC", "JOINED", "MIRRORED", "zero")
	var terms []string
	for range 1 + g.IntN(4) {
		terms = append(terms, g.neighbour(oneOf(g.Rand, "a", "a", "b"), k.border, edge))
	}
	extras := []string{"AT(o, x, y, z)", "AT(o, x, y, z)", "AT(o, x, y, z)", "c[0]", "c[x % 64]", "(T)(t % 3)", "c[(x + y) % 64]", "(T)((x ^ y) & 1)"}
	along := coordinates[g.IntN(g.dims)]
	extras = append(extras, fmt.Sprintf("c[%s ? %s %% 64 : min(%[2]s + 1, 63)]", g.positive("AT(a, x, y, z)"), along))
	if edge == "" { // in the border, which does not load it, this is outside the table
		extras = append(extras, fmt.Sprintf("c[min(%s, 64) - 1]", along))
	}
	if g.integers() {
		extras = append(extras, "c[AT(a, x, y, z) % 64]", "(1000u / (AT(b, x, y, z) | 1))")
	} else {
		extras = append(extras, "(AT(a, x, y, z) / (fabs(AT(b, x, y, z)) + (T)1))")
	}
	for range g.IntN(3) {
		terms = append(terms, oneOf(g.Rand, extras...))
	}
	store := "AT(o, x, y, z) = " + g.blend(terms) + ";"
	switch g.IntN(12) {
	case 0:
		store = "if (" + g.positive("AT(a, x, y, z)") + ") " + store
	case 1:
		store = "{ T v = " + g.blend(terms[:1]) + "; for (int j = 0; j < t % 3 + 40; j++) v = v / (T)2 + c[j]; AT(o, x, y, z) = v / (T)2; }"
	}
	if edge == "" {
		border := oneOf(g.Rand, "", "", "AT(o, x, y, z) = AT(a, x, y, z);", "AT(o, x, y, z) = (T)1;")
		if border == "" && k.shape == boxed && g.IntN(2) == 0 {
			k.shape, k.offset = inset, g.IntN(2) == 0
		}
		store = fmt.Sprintf("if (%s) { %s } else { %s }", g.outside(k.border), border, store)
	}
	k.body = g.ids(k) + store
	return k
}

// halo sets one or both of a field's ends along an axis, from cells that it does not set.
func (g gridWriter) halo() gridKernel {
	k := gridKernel{shape: side, axis: g.IntN(g.dims)}
	at, id := []string{"x", "y", "z"}, 0
	for axis, x := range coordinates {
		if axis != k.axis {
			k.body += fmt.Sprintf("int %s = get_global_id(%d); if (%[1]s >= %[3]s) return; ", x, id, extents[axis])
			id++
		}
	}
	word := func(field, where string) string {
		at[k.axis] = strings.ReplaceAll(where, "n", extents[k.axis])
		return fmt.Sprintf("AT(%s, %s)", field, strings.Join(at, ", "))
	}
	from := oneOf(g.Rand, [2]string{"1", "n - 2"}, [2]string{"2", "n - 3"}, [2]string{"n - 2", "1"})
	field, scale := oneOf(g.Rand, "o", "o", "o", "a"), oneOf(g.Rand, "", "", "(T)1 - ", "(T)0 * ")
	for end, to := range []string{"0", "n - 1"}[:oneOf(g.Rand, 2, 2, 2, 1)] {
		k.body += word("o", to) + " = " + scale + word(field, from[end]) + "; "
	}
	return k
}

// chessboard updates, in place, the cells whose colour is the time's.
func (g gridWriter) chessboard() gridKernel {
	k := gridKernel{shape: oneOf(g.Rand, boxed, halved)}
	terms := []string{"AT(o, x - 1, y, z)", "AT(o, x + 1, y, z)", "AT(a, x, y, z)", "AT(o, x, y + 1, z)", "AT(o, x, y, z - 1)"}[:2+g.dims]
	colour := "if ((x + y + z + t) & 1) return; "
	if k.shape == halved {
		colour = "x = 2 * x + ((y + z + t) & 1); "
	}
	k.body = g.ids(k) + colour + "if (!(" + g.outside(1) + ")) AT(o, x, y, z) = " + g.blend(terms) + ";"
	return k
}

// push stores each word in a neighbour, round the edges.
func (g gridWriter) push() gridKernel {
	k := gridKernel{shape: oneOf(g.Rand, boxed, flat)}
	at := []string{"x", "y", "z"}
	for axis := range g.dims {
		at[axis] = fmt.Sprintf("PERIODIC(%s + %d, %s)", at[axis], g.IntN(3)-1, extents[axis])
	}
	k.body = g.ids(k) + "AT(o, " + strings.Join(at, ", ") + ") = " + g.blend([]string{"AT(a, x, y, z)", "AT(b, x, y, z)"}) + ";"
	return k
}

func (g gridWriter) source() gridKernel {
	x := oneOf(g.Rand, "w / 2", "0", "w - 1", "t % w")
	return gridKernel{shape: onePoint, body: "AT(o, " + x + ", h / 3, d / 2) " + oneOf(g.Rand, "=", "+=") + " c[t % 64];"}
}

// transfer goes to or from a grid of half the size, which it keeps in a corner of a field.
func (g gridWriter) transfer() gridKernel {
	k := gridKernel{shape: oneOf(g.Rand, boxed, coarse)}
	k.body = g.ids(k) + "AT(o, x, y, z) = " + g.blend([]string{"AT(o, x, y, z)", "AT(a, x / 2, y / 2, z / 2)"}) + ";"
	if k.shape == coarse {
		terms := []string{"AT(a, 2 * x, 2 * y, 2 * z)", "AT(a, 2 * x + 1, 2 * y, 2 * z)", "AT(b, 2 * x, 2 * y + 1, 2 * z)"}[:min(1+g.dims, 3)]
		k.body = g.ids(k) + "if (2 * x + 1 < w && 2 * y + 1 < max(h, 2) && 2 * z < d) o[((z * (h / 2) + y) * (w / 2) + x) * os] = " + g.blend(terms) + ";"
	}
	return k
}

// algebra has the sums and the products. A field is a matrix with w columns, or a vector in its first row.
const algebra = `
T group_sum(local T *scratch, T value) {
  int lid = get_local_id(0);
  scratch[lid] = value;
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < step) scratch[lid] += scratch[lid + step];
  }
  return scratch[lid];
}
kernel void partial(global T *sums, global const T *a, global const T *b, int n, int s) {
  local T scratch[32];
  T sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i * s] * b[i * s];
  sum = group_sum(scratch, sum);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
kernel void total(global T *out, global const T *sums, int n) {
  local T scratch[32];
  T sum = 0;
  for (int i = get_local_id(0); i < n; i += get_local_size(0)) sum += sums[i];
  sum = group_sum(scratch, sum);
  if (get_local_id(0) == 0) *out = sum;
}
kernel void ratio(global T *out, global const T *x) { *out = *x / (*x * *x / (T)2 % (T)64 + (T)1); }
kernel void add_scaled(global T *y, global const T *x, global const T *scale, int n, int s) {
  int i = get_global_id(0);
  if (i < n) y[i * s] = y[i * s] / (T)2 + *scale * x[i * s] / (T)2;
}
kernel void product(PARAMETERS) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  T sum = 0;
  for (int j = 0; j < min(w, h); j++) sum += AT(a, j, y, 0) * AT(b, x, j, 0);
  AT(o, x, y, 0) = sum / (T)w;
}
kernel void all_pairs(PARAMETERS) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= min(w, h) || y >= h) return;
  T sum = AT(o, x, y, 0);
  for (int j = 1; j < w; j++) sum += max(AT(a, j, y, 0), AT(b, j - 1, x, 0)) * c[j % 64];
  AT(o, x, y, 0) = sum / (T)w;
}
kernel void times_vector(PARAMETERS) {
  int y = get_global_id(0);
  if (y >= h) return;
  for (int j = 0; j < w; j++) AT(o, 0, y, 0) += AT(a, j, y, 0) * AT(b, j, 0, 0) / (T)w;
}
kernel void transposed_times_vector(PARAMETERS) {
  int x = get_global_id(0);
  T sum = 0;
  for (int j = 0; x < w && j < h; j++) sum += AT(a, x, j, 0) * AT(b, 0, j, 0);
  if (x < w) AT(o, x, 0, 0) = sum / (T)h;
}
`

// library returns some kernels, and their source with the algebra.
func (g gridWriter) library(size int) (kernels []gridKernel, source string) {
	source = "#define T " + g.element + gridPrelude + algebra
	if !g.integers() {
		source = strings.Replace(source, " % (T)64", "", 1)
	}
	if g.element == "double" {
		source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" + source
	}
	for i := range size {
		k := g.kernel(fmt.Sprint("k", i))
		kernels, source = append(kernels, k), source+fmt.Sprintf("kernel void %s(PARAMETERS) { %s }\n", k.name, k.body)
	}
	return kernels, source
}
