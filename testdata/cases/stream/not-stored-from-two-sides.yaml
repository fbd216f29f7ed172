# The middle column is stored from the left, from the right, and from the left again.
# expect: launches<=3
version: 1
params: {w: 151, h: 37, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void odd(global const float *a, global float *b, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        if (x <= w / 2) { b[i] = a[i]; b[y * w + w - 1 - x] = 2 * a[i]; if (a[i] > 0.5f) b[i] = 3; }
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - repeat: 2
    commands:
      - {kernel: odd, global: [w, h], args: [u, v, w, h]}
      - {kernel: relax, global: [w, h], args: [v, u, w, h]}
