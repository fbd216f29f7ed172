// Each work-group of 64 stores a transposed tile of a 64 × 64 matrix, and so cannot be computed again.
#define TILE \
  local float tile[64]; \
  int l = get_local_id(0), g = get_group_id(0), at = (g % 8 * 8 + l / 8) * 64 + g / 8 * 8 + l % 8; \
  tile[l] = a[get_global_id(0)]; \
  barrier(CLK_LOCAL_MEM_FENCE); \
  float sum = tile[63 - l] + tile[l / 2];
#define I get_global_id(0)

kernel void tiled(global const float *a, global float *c) { TILE c[at] = sum; }
kernel void gapped(global const float *a, global float *c) { TILE if (l != 9) c[at] = sum; }
kernel void twice(global const float *a, global float *c) { TILE c[at] = 1 - sum; barrier(CLK_GLOBAL_MEM_FENCE); if (sum > 0.7f) c[at ^ 1] = sum; }
kernel void adding(global const float *a, global float *c) { TILE c[at] = sum; barrier(CLK_GLOBAL_MEM_FENCE); tile[l] = c[at ^ 1]; c[at + 4096] = tile[l]; }

kernel void biased(global const float *c, global const float *bias, global float *y) { y[I] = fmax(c[I] - bias[I % 64], 0.0f); }
kernel void pair(global const float *c, global float *y) { y[I] = c[I] - c[4095 - I]; }
kernel void padded(global const float *c, global float *y) { y[I] = I < 4096 ? c[I] : 7; }
kernel void picky(global const float *c, global float *y) { if (c[I] < 0.5f) y[I] = 3; }
kernel void total(global const float *c, global float *y) { y[I] += c[I]; }
kernel void counting(global const float *c, global float *y) { atomic_add((global int *)y + I % 4, as_int(c[I])); }
kernel void clearing(global float *c, global float *y) { if (I % 64 == 0) c[I] = 0; y[I] = c[I] + 1; }

// The first value that this stores is no index, and no divisor.
kernel void indices(global const float *a, global int *c) { TILE c[at] = l % 2 ? INT_MAX : 0; barrier(CLK_GLOBAL_MEM_FENCE); c[at ^ 1] = 1 + sum; }
kernel void gather(global const int *c, global const float *b, global float *y) { y[I] = b[c[I]]; }
kernel void divide(global const int *c, global float *y) { y[I] = 1000 / c[I]; }
