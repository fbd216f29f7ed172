#include "scale.h"

typedef struct { int add; float times; } terms;

kernel void affine(global const float *a, global float *b, terms s) { b[get_global_id(0)] = a[get_global_id(0)] * s.times + s.add + BIAS; }

kernel void transpose(global const int *a, global int *b, global int *unused) {
  size_t x = get_global_id(0), y = get_global_id(1);
  b[x * 8 + y] = SCALE(a[y * 8 + x]);
  if (unused) unused[0] = 1;
}

kernel void sums(global const int *a, global int *out, local int *part) {
  size_t l = get_local_id(0);
  part[l] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l == 0) out[get_group_id(0)] = part[0] + part[1] + part[2] + part[3];
}

kernel void shift(global int4 *a, int4 by, int times) { a[get_global_id(0)] += by * times; }
