# The third launch stands for the first, which reaches a little farther, and so for the second, which it does not touch.
# expect: launches>=2 remark=math-options
version: 1
params: {n: 1024}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { int i = get_global_id(0); b[i] = a[i] + 1; }
      kernel void tail(global const float *a, global float *b, int from) { int i = get_global_id(0); if (i >= from) b[i] = a[i] * 3; }
  - options: -cl-finite-math-only
    source: |
      kernel void apart(global float *a) { a[get_global_id(0)] = 7; }
buffers:
  a: {type: float, count: n+64, init: random}
  b: {type: float, count: n+64}
  out: {type: float, count: n+64}
commands:
  - {kernel: inc, global: n + 64, args: [a, b]}
  - {kernel: apart, global: 64, args: [b + n]}
  - {kernel: inc, global: n, args: [b, b]}
  - {kernel: tail, global: 64, args: [b + n, out, 0]}
