# Each work-item loops through the interior of its column.
# expect: launches<=1
version: 1
params: {w: 21, h: 9, d: 41, n: w * h * d}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  v: {type: float, count: n, init: random}
commands:
  - {kernel: interior, global: [w, h], args: [u, t, w, h, d]}
  - {kernel: interior, global: [w, h], args: [t, v, w, h, d]}
