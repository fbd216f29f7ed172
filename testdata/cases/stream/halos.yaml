# Kernels of their own set the borders between sweeps, and a point source moves.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - repeat: 2
    as: step
    commands:
      - {kernel: sides, global: h, args: [u, w]}
      - {kernel: ends, global: w, args: [u, w, h]}
      - {kernel: relax, global: [w, h], args: [u, v, w, h]}
      - {kernel: poke, global: 1, args: [v, 5 * w + 7, 1 + step]}
      - {kernel: relax, global: [w, h], args: [v, u, w, h]}
