# The loop runs from the last plane to the first, and carries a value that it has computed.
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
  - {kernel: downwards, global: [w, h], args: [u, t, w, h, d]}
  - {kernel: carried, global: [w, h], args: [t, v, u, w, h, d]}
