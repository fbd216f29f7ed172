# A remainder is split again by a number that does not divide it, so no work-item has the last of its digits.
# expect: launches==1
version: 1
params: {n: 256}
programs:
  - file: kernels.cl
  - source: |
      kernel void spread(global const float *a, global float *b) { uint i = get_global_id(0), x = i % 10; b[i / 10 * 16 + x % 4 * 4 + x / 4] = a[i] + 1; }
buffers:
  a: {type: float, count: n*10, init: random}
  t: {type: float, count: n*16, init: random, internal: true}
  out: {type: float, count: n*16, init: random}
commands:
  - {kernel: spread, global: n * 10, args: [a, t]}
  - {kernel: smooth, global: n * 16, args: [t, out, n * 16]}
