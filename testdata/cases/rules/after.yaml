# Ids and after give order, so there is no warning.
# expect: launches==1 internalized=t
version: 1
queue: out-of-order
params: {n: 4096}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  c: {type: float, count: n}
commands:
  - {kernel: inc, global: n, id: first, args: [a, t]}
  - {kernel: inc, global: n, after: first, args: [t, c]}
