# The guards, and not the indices, keep two kernels' accesses apart.
# expect: launches==1
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void low(global float *x, int n) { uint i = get_global_id(0); if (i > 0 && i <= n / 2) x[i - 1] += 1; }
      kernel void high(global float *x, int n) { int i = get_global_id(0); if (i < n / 2) x[n - 1 - i] *= 2; }
buffers:
  x: {type: float, count: n, init: random}
commands:
  - {kernel: low, global: n, args: [x, n]}
  - {kernel: high, global: n, args: [x, n]}
