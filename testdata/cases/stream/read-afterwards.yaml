# A launch that no stream takes reads an internal grid, which the stream must therefore store.
# expect: launches<=2
version: 1
params: {w: 151, h: 37, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void odd(global const float *a, global float *b, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        b[i] += a[(h - 1 - y) * w + w - 1 - x] * a[(int)(b[i] * 100) & 63];
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random, internal: true}
commands:
  - {kernel: relax, global: [w, h], args: [u, v, w, h]}
  - {kernel: relax, global: [w, h], args: [v, u, w, h]}
  - {kernel: odd, global: [w, h], args: [v, u, w, h]}
