# The bounds of a hash of the id are near the largest that a form has, and a tile's cells must not go past those.
# expect: launches==1
version: 1
params: {w: 64, h: 64}
programs:
  - source: |
      kernel void dither(global const float *a, global float *b, int w) {
        long x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        b[i] = a[i] + a[i + 1] + a[i + w] + (int)((y * 0xd1342543de82efL + x * 0x5deece66dL) >> 40);
      }
buffers:
  a: {type: float, count: w*h+w, init: random}
  out: {type: float, count: w*h}
commands:
  - {kernel: dither, global: [w, h], args: [a, out, w]}
