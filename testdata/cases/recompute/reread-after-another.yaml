# The producer reads back its own store, and not what the launch before it left there.
# expect: launches>=2 remark=crosses-groups
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void swap(global const float *a, global float *t, global float *b) {
        int i = get_global_id(0);
        t[i] = a[i] * 3;
        barrier(CLK_GLOBAL_MEM_FENCE);
        b[i] = t[i ^ 1];
      }
      kernel void backward(global const float *a, global float *b, int n) { int i = get_global_id(0); b[n - 1 - i] = a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random}
  u: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: backward, global: n, args: [a, t, n]}
  - {kernel: swap, global: n, local: 16, args: [a, t, u]}
  - {kernel: smooth, global: n, args: [u, out, n]}
