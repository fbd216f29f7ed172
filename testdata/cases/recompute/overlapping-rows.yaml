# Rows overlap, and a guard keeps their stores apart: the digits of an offset do not give the ids.
# expect: launches==2 remark=not-invertible
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void brick(global const float *a, global float *t) { int x = get_global_id(0), y = get_global_id(1); if ((x + y) % 2) t[y * 8 + x] = a[y * 16 + x]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: brick, global: [16, 64], args: [a, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
