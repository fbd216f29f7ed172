# A product of matrices of odd sizes, with its activation.
# expect: launches==1
version: 1
params: {rows: 35, columns: 67, k: 53}
programs:
  - source: |
      kernel void product(global const float *a, global const float *b, global float *c, int n, int k) {
        int column = get_global_id(0), row = get_global_id(1);
        float sum = -k / 4.0f;
        for (int j = 0; j < k; j++) sum += a[row * k + j] * b[j * n + column];
        c[row * n + column] = sum;
      }
      kernel void relu(global float *c) { c[get_global_id(0)] = fmax(c[get_global_id(0)], 0); }
buffers:
  a: {type: float, count: rows * k, init: random}
  b: {type: float, count: k * columns, init: random}
  c: {type: float, count: rows * columns, init: random}
commands:
  - {kernel: product, global: [columns, rows], args: [a, b, c, columns, k]}
  - {kernel: relu, global: rows * columns, args: [c]}
