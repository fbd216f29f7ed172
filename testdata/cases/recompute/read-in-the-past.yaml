# The consumer writes another part of a buffer, and a producer in it still loads what the first launch stores there.
# expect: launches<=4 internalized=u kept=t
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void halves(global const float *a, global float *b, int n) { int i = get_global_id(0); b[i] = a[n - 1 - i] + a[2 * n - 1 - i]; }
buffers:
  a: {type: float, count: 2*n, init: random}
  t: {type: float, count: 3*n, init: random, internal: true, no_init: true}
  u: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: inc, global: 2 * n, args: [a, t]}
  - {kernel: scatter, global: n / 2, args: [a, t, n]}
  - {kernel: halves, global: n, args: [t, u, n]}
  - {kernel: smooth, global: n, args: [u, t + 2 * n, n]}
  - fence
  - {copy: t + 2 * n, to: out}
