# Only a guard keeps the last row's loads inside the buffer, so a work-group may not fetch them ahead.
# expect: launches==1
version: 1
params: {rows: 45, k: 601}
programs:
  - source: |
      kernel void sum(global const float *a, global float *y, int k) {
        int row = get_global_id(0);
        float s = 0;
        for (int j = 0; j < k; j++) if (row < get_global_size(0) - 1) s += a[row * k + j + 40];
        y[row] += s;
      }
buffers:
  a: {type: float, count: rows * k, init: random}
  y: {type: float, count: rows, init: random}
commands:
  - {kernel: sum, global: rows, args: [a, y, k]}
  - {kernel: sum, global: rows, args: [a, y, k]}
