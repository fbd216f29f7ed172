# A loop cannot wait for the next if something between them uses its result, reads what it stores, or stores what it reads.
# expect: launches==1
version: 1
params: {n: 32}
programs:
  - source: |
      #define ROW int i = get_global_id(0), row = i * len, k
      kernel void uses(global const float *a, global float *b, global float *out, int len) {
        ROW;
        float sum = 0;
        for (k = 0; k < len; k++) sum += a[row + k];
        out[i] = sum;
        for (k = 0; k < len; k++) b[row + k] = a[row + k];
      }
      kernel void reads(global float *a, global float *out, int len) {
        ROW;
        for (k = 0; k < len; k++) a[row + k] += 1;
        out[i] = a[row + 5];
        for (k = 0; k < len; k++) a[row + k] *= 3;
      }
      kernel void stores(global float *a, global float *b, int len) {
        ROW;
        for (k = 0; k < len; k++) b[row + k] = a[row + k];
        a[row + 5] += 1;
        for (k = 0; k < len; k++) b[row + k] *= 3;
      }
buffers:
  a: {type: float, count: n*64, init: random}
  b: {type: float, count: n*64}
  c: {type: float, count: n*64, init: random}
  d: {type: float, count: n*64, init: random}
  e: {type: float, count: n*64}
  sums: {type: float, count: n}
  fifths: {type: float, count: n}
commands:
  - {kernel: uses, global: n, args: [a, b, sums, 64]}
  - {kernel: reads, global: n, args: [c, fifths, 64]}
  - {kernel: stores, global: n, args: [d, e, 64]}
