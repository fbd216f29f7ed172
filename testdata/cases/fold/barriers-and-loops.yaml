# Work-items read each other's rows, so loops with a barrier between them, or in them, stay apart.
# expect: launches==1
version: 1
params: {n: 32}
programs:
  - source: |
      #define ROWS int i = get_global_id(0), row = i * len, other = (i ^ 1) * len + len - 1, k
      kernel void between(global float *a, global float *b, int len) {
        ROWS;
        for (k = 0; k < len; k++) a[row + k] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (k = 0; k < len; k++) b[row + k] = a[other - k];
      }
      kernel void inside(global float *a, global float *b, int len) {
        ROWS;
        for (k = 0; k < len; k++) a[row + k] += 1;
        for (k = 0; k < len; k++) { barrier(CLK_GLOBAL_MEM_FENCE); b[row + k] = a[other - k]; }
      }
buffers:
  a: {type: float, count: n*64, init: random}
  b: {type: float, count: n*64}
  c: {type: float, count: n*64, init: random}
  d: {type: float, count: n*64}
commands:
  - {kernel: between, global: n, local: 8, args: [a, b, 64]}
  - {kernel: inside, global: n, local: 8, args: [c, d, 64]}
