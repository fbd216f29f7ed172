# A launch between the two needs the producer's result, so that cannot wait for the consumer.
# expect: launches>=2
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void spread(global const float *t, global float *u, int n) { int i = get_global_id(0); u[i * 5 % n] = t[i]; u[i * 5 % n] += t[n - 1 - i]; }
      kernel void both(global const float *t, global const float *u, global float *out, int n) { int i = get_global_id(0); out[i] = t[n - 1 - i] + u[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  u: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: spread, global: n, args: [t, u, n]}
  - {kernel: both, global: n, args: [t, u, out, n]}
