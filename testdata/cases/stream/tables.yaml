# Widths of cells come from a table for each axis, at places that data chooses. The border would read past their ends.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - source: |
      kernel void drift(global const float *a, global float *b, global const float *dx, global const float *dy, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        if (x == 0 || y == 0 || x == w - 1 || y == h - 1) return;
        int side = a[i] > 0.5f ? -1 : 1;
        b[i] = (a[i + side] * dx[x + side] + a[i - w] * dy[a[i + 1] > 0.5f ? y - 1 : y + 1]) / (dx[x] + dy[y]);
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
  dx: {type: float, count: w, init: {random: [1, 2]}}
  dy: {type: float, count: h, init: {random: [1, 2]}}
commands:
  - repeat: 2
    commands:
      - {kernel: drift, global: [w, h], args: [u, v, dx, dy, w, h]}
      - {kernel: drift, global: [w, h], args: [v, u, dx, dy, w, h]}
