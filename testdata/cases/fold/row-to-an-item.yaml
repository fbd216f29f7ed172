# Each work-item takes a row.
# expect: launches==1 internalized=sums
version: 1
params: {rows: 8, cols: 50, n: rows * cols}
programs:
  - file: kernels.cl
  - source: |
      kernel void own_sum(global const float *a, global float *sums, int cols) {
        float sum = 0;
        for (int c = 0; c < cols; c++) sum += a[get_global_id(0) * cols + c];
        sums[get_global_id(0)] = sum;
      }
buffers:
  a: {type: float, count: n, init: random}
  sums: {type: float, count: rows, init: random, internal: true}
commands:
  - {kernel: grow, global: n, args: [a, n]}
  - {kernel: own_sum, global: rows, args: [a, sums, cols]}
  - {kernel: scale, global: n, args: [a, sums, cols]}
