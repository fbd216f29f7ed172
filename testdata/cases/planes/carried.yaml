# Neighbours are carried in registers, and the first and last planes are outside the loop.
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
  - {kernel: carried, global: [w, h], args: [u, t, u, w, h, d]}
  - {kernel: carried, global: [w, h], args: [t, v, u, w, h, d]}
