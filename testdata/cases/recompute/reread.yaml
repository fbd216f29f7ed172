# The producer reads back its own store, which therefore stays.
# expect: launches<=1
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void swap(global const float *a, global float *t, global float *u) {
        int i = get_global_id(0);
        t[i] = a[i];
        barrier(CLK_GLOBAL_MEM_FENCE);
        u[i] = t[i ^ 1];
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  u: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: swap, global: n, local: 64, args: [a, t, u]}
  - {kernel: smooth, global: n, args: [t, out, n]}
