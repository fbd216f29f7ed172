# Each work-item walks along a row.
# expect: launches<=1 internalized=t
version: 1
params: {w: 21, h: 9, d: 41, n: w * h * d}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  v: {type: float, count: n, init: random}
commands:
  - {kernel: along_rows, global: w * h, args: [u, t, d]}
  - {kernel: along_rows, global: w * h, args: [t, v, d]}
