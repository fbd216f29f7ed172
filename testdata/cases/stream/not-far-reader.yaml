# A kernel reads far cells of a grid that the sweeps around it write, so no stream has both.
# expect: launches>=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void level(global const float *a, global float *b, int w, int h) { int x = get_global_id(0), y = get_global_id(1), i = y * w + x; b[i] = a[i] - a[(h - 1 - y) * w + w - 1 - x]; }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - {kernel: relax, global: [w, h], args: [v, u, w, h]}
  - {kernel: relax, global: [w, h], args: [u, v, w, h]}
  - {kernel: level, global: [w, h], args: [v, u, w, h]}
  - {kernel: relax, global: [w, h], args: [u, v, w, h]}
