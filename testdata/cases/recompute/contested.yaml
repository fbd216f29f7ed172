# Two work-items store to each element, with a barrier between.
# expect: launches==2
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void twice(global const float *a, global float *t) {
        int i = get_global_id(0);
        t[i] = a[i];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (a[i] > 0.5f) t[i ^ 1] = -a[i];
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: twice, global: n, local: 64, args: [a, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
