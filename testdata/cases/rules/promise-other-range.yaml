# Nor does it hold between kernels over different ranges.
# expect: launches==3
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void backwards(global int *at, int n) { at[get_global_id(0)] = n - 1 - get_global_id(0); }
      kernel void bump(global const int *at, global float *t) { t[at[get_global_id(0)]] += 1; }
      kernel void copy(global const float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)]; }
buffers:
  at: {type: int, count: n}
  t: {type: float, count: n, scope: item}
  out: {type: float, count: n}
commands:
  - {kernel: backwards, global: n, args: [at, n]}
  - fence
  - {kernel: bump, global: n, args: [at, t]}
  - {kernel: copy, global: n / 2, args: [t, out]}
