# The border of an internal grid is read before it is written, so a run must leave it for the next.
# expect: kept=t
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
commands:
  - repeat: 2
    commands:
      - {kernel: relax, global: [w, h], args: [u, t, w, h]}
      - {kernel: relax, global: [w, h], args: [t, u, w, h]}
  - {kernel: sides, global: h, args: [t, w]}
