# Nothing fuses across a fence.
# expect: launches==2 remark=fence
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n}
  c: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, b]}
  - {kernel: inc, global: n, args: [b, b]}
  - fence
  - {kernel: inc, global: n, args: [a, c]}
  - {kernel: inc, global: n, args: [c, c]}
