# Ranges with different offsets are lined up by the ids that the kernels see.
# expect: launches==1
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n}
  out: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n - 100, offset: 77, args: [t, out]}
