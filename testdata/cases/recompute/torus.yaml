# Neighbours wrap round.
# expect: launches==1 internalized=t,u
version: 1
params: {w: 72, h: 45, n: w * h}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  u: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: torus, global: [w, h], args: [a, t, w, h]}
  - {kernel: torus, global: [w, h], args: [t, u, w, h]}
  - {kernel: torus, global: [w, h], args: [u, out, w, h]}
