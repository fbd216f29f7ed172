# A launch between the two changes what the producer read.
# expect: launches>=2 remark=inputs-overwritten
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void both(global const float *t, global const float *a, global float *out, int n) { int i = get_global_id(0); out[i] = t[n - 1 - i] + a[n - 1 - i]; }
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: scatter, global: n, args: [b, a, n]}
  - {kernel: both, global: n, args: [t, a, out, n]}
