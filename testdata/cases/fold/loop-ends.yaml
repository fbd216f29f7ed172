# Trips differ between work-items, so a loop that stores in its last test, or whose counter is kept, cannot be padded;
# and what one carries must stay as it is in the trips that are added.
# expect: launches==1
version: 1
params: {n: 32}
programs:
  - source: |
      #define ROW int i = get_global_id(0), row = i * len, k
      kernel void early(global float *a, int len) {
        ROW;
        for (k = 0; a[row + k] += 1, k < len - 1 - i % 4; k++) {}
        for (k = 0; k < len - 1; k++) a[row + k] *= 3;
      }
      kernel void counted(global float *a, global float *out, int len) {
        ROW;
        for (k = 0; k < len; k++) a[row + k] *= 3;
        for (k = 0; k < len - i % 4; k++) a[row + k] += 1;
        out[i] = k;
      }
      kernel void carried(global float *a, global float *out, int len) {
        ROW;
        float sum = 0;
        for (k = 0; k < len; k++) a[row + k] *= 3;
        for (k = 0; k < len - i % 4; k++) sum = sum * 0.5f + a[row + k] + 1;
        out[i] = sum;
      }
buffers:
  a: {type: float, count: n*64, init: random}
  b: {type: float, count: n*64, init: random}
  c: {type: float, count: n*64, init: random}
  counts: {type: float, count: n}
  sums: {type: float, count: n}
commands:
  - {kernel: early, global: n, args: [a, 64]}
  - {kernel: counted, global: n, args: [b, counts, 64]}
  - {kernel: carried, global: n, args: [c, sums, 64]}
