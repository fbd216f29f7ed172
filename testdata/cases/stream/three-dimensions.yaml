# Sweeps over a block, launched with an offset.
# expect: launches<=2
version: 1
params: {w: 35, h: 19, d: 9, n: w * h * d}
programs:
  - source: |
      kernel void diffuse(global const float *a, global float *b, int w, int h) {
        int i = (get_global_id(2) * h + get_global_id(1)) * w + get_global_id(0);
        b[i] = 0.4f * a[i] + 0.1f * (a[i - 1] + a[i + 1] + a[i - w] + a[i + w] + a[i - w * h] + a[i + w * h]);
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - {kernel: diffuse, global: [w - 2, h - 2, d - 2], offset: [1, 1, 1], args: [u, v, w, h]}
  - {kernel: diffuse, global: [w - 2, h - 2, d - 2], offset: [1, 1, 1], args: [v, u, w, h]}
  - {kernel: diffuse, global: [w - 2, h - 2, d - 2], offset: [1, 1, 1], args: [u, v, w, h]}
