# The producer's value comes from another work-item of its group, through its own store.
# expect: launches==2
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void swap(global const float *a, global float *u, global float *t) {
        int i = get_global_id(0);
        u[i] = a[i];
        barrier(CLK_GLOBAL_MEM_FENCE);
        t[i] = u[i ^ 1];
      }
buffers:
  a: {type: float, count: n, init: random}
  u: {type: float, count: n, init: random, internal: true}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: swap, global: n, local: 64, args: [a, u, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
