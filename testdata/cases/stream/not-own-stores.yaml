# A work-item loads what it may just have stored, which no tap can give.
# expect: launches<=3
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void twice(global const float *a, global float *b, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        if (a[i] > 0.3f) b[i] = a[i] * 0.5f;
        if (x % 3) b[i] += 1;
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - repeat: 2
    commands:
      - {kernel: twice, global: [w, h], args: [u, v, w, h]}
      - {kernel: relax, global: [w, h], args: [v, u, w, h]}
