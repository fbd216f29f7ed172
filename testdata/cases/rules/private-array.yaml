# Loops too long to unroll pass their slots through a private array.
# expect: launches==1 internalized=t
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void spread(global const float *a, global float *t, int n) { int i = get_global_id(0); for (int k = 0; k < 50; k++) t[k * n + i] = a[i] * k; }
      kernel void gather(global const float *t, global float *out, int n) {
        int i = get_global_id(0); float sum = 0;
        for (int k = 49; k >= 0; k--) sum = sum / 2 + t[k * n + i];
        out[i] = sum;
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: 50*n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: spread, global: n, args: [a, t, n]}
  - {kernel: gather, global: n, args: [t, out, n]}
