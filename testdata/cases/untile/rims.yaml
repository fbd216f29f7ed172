# The tiles overlap, and the items at their rims only load.
# expect: launches<=1 internalized=t barriers_removed>=2
version: 1
params: {w: 149, h: 37, n: w * h}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  v: {type: float, count: n}
commands:
  - {kernel: rims, global: [(w + 5) / 6 * 8, (h + 5) / 6 * 8], local: [8, 8], args: [u, t, w, h]}
  - {kernel: rims, global: [(w + 5) / 6 * 8, (h + 5) / 6 * 8], local: [8, 8], args: [t, v, w, h]}
