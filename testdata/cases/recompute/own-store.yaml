# The consumer reads some of what it has just stored itself.
# expect: launches<=1
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void again(global float *t, global float *out, int n) { int i = get_global_id(0); if (t[n - 1 - i] > 1.4f) t[i] = 7; out[i] = t[i + get_global_id(0) * i % 1]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: 2*n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: again, global: n / 2, args: [t, out, n]}
