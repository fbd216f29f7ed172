# No local size divides the line, and the elements after it must stay as they are.
# expect: launches==1 internalized=t
version: 1
params: {n: 100003}
programs:
  - source: |
      kernel void scale(global const float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)] * 3 + get_global_id(0); }
buffers:
  x: {type: float, count: n + 2000, init: random}
  t: {type: float, count: n, internal: true}
commands:
  - {kernel: scale, global: n, args: [x, t]}
  - {kernel: scale, global: n, args: [t, x]}
