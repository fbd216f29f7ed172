# What is between two loops, or what the second needs of the first, keeps them apart.
# expect: launches==1
version: 1
params: {n: 32}
programs:
  - file: kernels.cl
  - source: |
      kernel void walk(global float *a, global float *b, global float *c, int len) {
        int row = get_global_id(0) * len, k;
        float sum = 0, last = 0;
        for (k = 0; k < len; k++) sum += a[row + k];
        for (k = 0; k < len; k++) a[row + k] /= sum;
        b[row] = a[row + len - 1];
        for (k = 0; k < len; k++) a[row + k] += 1;
        for (k = 0; k < len - get_global_id(0) % 2; k++) c[row + k] = a[row + k];
        c[row] = k;
        for (k = 0; last += c[row + k], k < len - 1 - get_global_id(0) % 2; k++) b[row + k] += 1;
        c[row + 1] = last;
      }
      kernel void after(global float *c) { c[get_global_id(0) * 64] += 1; }
buffers:
  a: {type: float, count: n*64, init: random}
  b: {type: float, count: n*64, init: random}
  c: {type: float, count: n*64, init: random}
commands:
  - {kernel: walk, global: n, args: [a, b, c, 64]}
  - {kernel: after, global: n, args: [c]}
