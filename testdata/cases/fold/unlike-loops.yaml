# Neighbouring loops over one buffer stay apart if their trips or their guards differ, or one may start again.
# expect: launches==1
version: 1
params: {n: 32}
programs:
  - source: |
      #define ROW int i = get_global_id(0), row = i * len, k
      kernel void trips(global float *a, int len) {
        ROW;
        for (k = 0; k < len - 8; k++) a[row + k] += 1;
        for (k = 0; k < len; k++) a[row + k] *= 3;
      }
      kernel void guards(global float *a, int len) {
        ROW;
        if (i % 2) for (k = 0; k < len; k++) a[row + k] += 1;
        for (k = 0; k < len; k++) a[row + k] *= 3;
      }
      kernel void gap(global float *a, int len) {
        ROW;
        for (k = 0; k < len && k != 2 * i + 20; k++) a[row + k] += 1;
        for (k = 0; k < len; k++) a[row + k] *= 3;
      }
buffers:
  a: {type: float, count: n*64, init: random}
  b: {type: float, count: n*64, init: random}
  c: {type: float, count: n*64, init: random}
commands:
  - {kernel: trips, global: n, args: [a, 64]}
  - {kernel: guards, global: n, args: [b, 64]}
  - {kernel: gap, global: n, args: [c, 64]}
