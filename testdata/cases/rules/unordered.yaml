# Nothing orders a write and a read of the same bytes.
# expect: remark=unordered
version: 1
queue: out-of-order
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
  - {kernel: inc, global: n, args: [b, c]}
