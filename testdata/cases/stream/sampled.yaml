# A kernel that adds to a coarser grid runs once for each of its cells, though halos overlap.
# expect: launches<=2
version: 1
params: {w: 280, h: 36, n: w * h}
programs:
  - file: kernels.cl
  - source: |
      kernel void halve(global const float *fine, global float *coarse, int w) {
        int x = get_global_id(0), y = get_global_id(1), i = 2 * y * w + 2 * x;
        coarse[y * (w / 2) + x] += fine[i] + fine[i + 1] + fine[i + w] + fine[i + w + 1];
      }
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
  c: {type: float, count: n / 4, init: random}
commands:
  - {kernel: relax, global: [w, h], args: [u, v, w, h]}
  - {kernel: relax, global: [w, h], args: [v, u, w, h]}
  - {kernel: relax, global: [w, h], args: [u, v, w, h]}
  - {kernel: halve, global: [w / 2, h / 2], args: [v, c, w]}
