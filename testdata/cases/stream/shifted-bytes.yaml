# Each step moves the bytes round by one cell. NVIDIA's driver ended the loop of this stream after its first iteration.
# expect: launches<=1
version: 1
params: {w: 70, h: 40, n: w * h}
programs:
  - source: |
      kernel void shift(global const uchar *a, global uchar *b, int w) {
        int x = get_global_id(0), y = get_global_id(1);
        b[y * w + x] = 17 * a[y * w + (x == 0 ? w - 1 : x - 1)];
      }
buffers:
  u: {type: uchar, count: n, init: random}
  v: {type: uchar, count: n, internal: true}
commands:
  - {kernel: shift, global: [w, h], args: [u, v, w]}
  - {kernel: shift, global: [w, h], args: [v, u, w]}
