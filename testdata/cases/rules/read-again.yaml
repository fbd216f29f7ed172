# A neighbour writes between two reads of the same bytes, so the driver must not be told that nobody does.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void copy(global const float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)]; }
      kernel void next(global float *a) { if (get_local_id(0) < 63) a[get_global_id(0) + 1] = get_global_id(0); }
buffers:
  a: {type: float, count: n, init: random}
  before: {type: float, count: n}
  after: {type: float, count: n}
commands:
  - {kernel: copy, global: n, local: 64, args: [a, before]}
  - {kernel: next, global: n, local: 64, args: [a]}
  - {kernel: copy, global: n, local: 64, args: [a, after]}
