# Sweeps that work in place share launches, which alternate with scratch memory.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
commands:
  - repeat: 3
    commands:
      - {kernel: colour, global: [w, h], args: [u, 0, w, h]}
      - {kernel: colour, global: [w, h], args: [u, 1, w, h]}
