# A matrix times a vector, summed in global memory.
# expect: launches==1
version: 1
params: {rows: 45, k: 601}
programs:
  - source: |
      kernel void times(global const float *a, global const float *x, global float *y, int k) {
        int row = get_global_id(0);
        for (int j = 0; j < k; j++) y[row] += a[row * k + j] * x[j];
      }
buffers:
  a: {type: float, count: rows * k, init: random}
  x: {type: float, count: k, init: random}
  y: {type: float, count: rows, init: random}
commands:
  - {kernel: times, global: rows, args: [a, x, y, k]}
  - {kernel: times, global: rows, args: [a, x, y, k]}
