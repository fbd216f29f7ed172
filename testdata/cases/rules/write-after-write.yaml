# Two kernels write the same bytes from different work-items.
# expect: launches==2 remark=crosses-groups
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
      kernel void backwards(global float *b, int n) { b[n - 1 - get_global_id(0)] = get_global_id(0); }
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, b]}
  - {kernel: backwards, global: n, args: [b, n]}
