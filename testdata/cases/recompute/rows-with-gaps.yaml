# A producer of one dimension writes rows with gaps between them.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void pitched(global const float *a, global float *t) { int i = get_global_id(0); t[i / 100 * 128 + 99 - i % 100] = a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: 2*n, init: random}
  out: {type: float, count: 2*n, init: random}
commands:
  - {kernel: pitched, global: n, args: [a, t]}
  - {kernel: smooth, global: 2 * n, args: [t, out, 2 * n]}
