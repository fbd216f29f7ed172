# A grid's interior is made anew before the steps that update it in place, so only its border need be copied to its twin.
# expect: remark=unknown-access
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void start(global const float *far, global float *u, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x > 0 && y > 0 && x < w - 1 && y < h - 1) u[y * w + x] = far[x * y];
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - {kernel: start, global: [w, h], args: [v, u, w, h]}
  - {kernel: relax, global: [w, h], args: [u, v, w, h]}
  - {kernel: relax, global: [w, h], args: [v, u, w, h]}
