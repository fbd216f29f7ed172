# A producer of one dimension is read by columns.
# expect: launches==1 internalized=t
version: 1
params: {w: 72, h: 44, n: w * h}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: transpose, global: [w, h], args: [t, out, w, h]}
