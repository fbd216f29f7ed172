# The first items fetch both halos, which are zero outside the grid.
# expect: launches<=1 internalized=t barriers_removed>=2
version: 1
params: {w: 152, h: 40, n: w * h}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  v: {type: float, count: n}
commands:
  - {kernel: zeros, global: [w, h], local: [8, 8], args: [u, t, w, h]}
  - {kernel: zeros, global: [w, h], local: [8, 8], args: [t, v, w, h]}
