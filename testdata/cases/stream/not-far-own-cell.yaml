# A kernel adds a corner of the grid that it updates, and the corner changes between sweeps.
# expect: launches<=3
version: 1
params: {w: 151, h: 37, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void odd(global const float *a, global float *b, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        if (x > 0 && y > 0 && x < w - 1 && y < h - 1) b[i] += b[(int)(a[i] * 2) * (w - 1)];
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - repeat: 2
    commands:
      - {kernel: odd, global: [w, h], args: [u, v, w, h]}
      - {kernel: sides, global: h, args: [v, w]}
