# Each of two grids keeps a border of its own, and both are results.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
commands:
  - repeat: 3
    commands:
      - {kernel: relax, global: [w, h], args: [u, v, w, h]}
      - {kernel: relax, global: [w, h], args: [v, u, w, h]}
