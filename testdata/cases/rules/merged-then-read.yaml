# Two stores become one. What a neighbour then reads of the first keeps that one from merging into a third.
# expect: launches==1
version: 1
params: {w: 3, h: 4}
programs:
  - source: |
      kernel void k(global const float *a, global float *out, int w, int h) {
        int cx = get_global_id(0), cy = get_global_id(1), i = cy * w + cx;
        if (cx == 0 || cy == 0 || cx == w - 1 || cy == h - 1) out[i] = a[i] + 1; else out[i] = a[i + 1] * 0.5f + a[i];
      }
buffers:
  a: {type: float, count: 12, init: random}
  t: {type: float, count: 12, init: random}
commands:
  - {kernel: k, global: [w, h], args: [a, t, w, h]}
  - {kernel: k, global: [w, h], args: [t, a, w, h]}
  - {kernel: k, global: [w, h], args: [a, t, w, h]}
