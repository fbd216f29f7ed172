# A scalar differs from step to step, and so does the row that a step takes.
# expect: launches<=8
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void advance(global const float *a, global const float *row, global float *b, float t, int n) { int i = get_global_id(0); b[i] = a[n - 1 - i] * t + row[i]; }
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n, init: random}
  rows: {type: float, count: 12*n, init: random}
commands:
  - {repeat: 6, as: k, commands: [{kernel: advance, global: n, args: [a, rows + 2 * k * n, b, 1.0 / (k + 2), n]}, {kernel: advance, global: n, args: [b, rows + (2 * k + 1) * n, a, 1.0 / (k + 3), n]}]}
