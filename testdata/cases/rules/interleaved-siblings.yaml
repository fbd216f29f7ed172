# Two chains that wait for each other crosswise must not both merge.
# expect: launches>=2
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
      kernel void mix_in(global const float *own, global const float *other, global float *out, int n) { int i = get_global_id(0); out[i] = own[i] + other[n - 1 - i]; }
buffers:
  p: {type: float, count: n, init: random}
  q: {type: float, count: n, init: random}
  r: {type: float, count: n}
  s: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [p, p]}
  - {kernel: inc, global: n, args: [q, q]}
  - {kernel: mix_in, global: n, args: [p, q, r, n]}
  - {kernel: mix_in, global: n, args: [q, p, s, n]}
