# A loop stores as often as the data say.
# expect: launches>=2
version: 1
params: {w: 151, h: 37, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void odd(global const float *a, global float *b, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        for (int j = 0; j < (int)(a[i] * 3); j++) b[i] = a[i] + j;
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - repeat: 2
    commands:
      - {kernel: odd, global: [w, h], args: [u, v, w, h]}
      - {kernel: relax, global: [w, h], args: [v, u, w, h]}
