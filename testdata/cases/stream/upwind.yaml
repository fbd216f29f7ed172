# Which neighbour is read depends on data, and the launch is flat.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - source: |
      kernel void blow(global const float *a, global float *b, global const float *wind, int w, int h) {
        int i = get_global_id(0), x = i % w, y = i / w;
        if (x > 0 && y > 0 && x < w - 1 && y < h - 1) b[i] = a[i] + fabs(wind[i]) * (a[wind[i] > 0 ? i - 1 : i + w] - a[i]);
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
  wind: {type: float, count: n, init: {random: [-1, 1]}}
commands:
  - repeat: 2
    commands:
      - {kernel: blow, global: n, args: [u, v, wind, w, h]}
      - {kernel: blow, global: n, args: [v, u, wind, w, h]}
