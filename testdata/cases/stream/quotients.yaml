# Doubles are divided by zeros, and zeros by doubles, in the grid as well as in the halos of its tiles.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - source: |
      kernel void limit(global const double *a, global double *b, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        if (x == 0 || y == 0 || x == w - 1 || y == h - 1) return;
        double up = fmax(a[i] - a[i - 1], 0.0), down = fmax(a[i + w] - a[i], 0.0);
        b[i] = a[i] / 3 + fmin(up / down, 0.5);
      }
buffers:
  u: {type: double, count: n, init: random}
  v: {type: double, count: n, init: random}
commands:
  - repeat: 2
    commands:
      - {kernel: limit, global: [w, h], args: [u, v, w, h]}
      - {kernel: limit, global: [w, h], args: [v, u, w, h]}
