# Nothing but the producer itself needs one of its stores.
# expect: launches==1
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
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true, no_init: true}
  swapped: {type: float, count: n}
  out: {type: float, count: n}
commands:
  - {kernel: swap, global: n, local: 16, args: [a, t, swapped]}
  - {kernel: smooth, global: n, args: [t, out, n]}
