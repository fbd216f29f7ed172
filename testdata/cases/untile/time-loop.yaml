# A time loop of tiled sweeps is streamed as plain ones are.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h, across: (w + 7) / 8 * 8, down: (h + 7) / 8 * 8}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  v: {type: float, count: n}
commands:
  - repeat: 3
    commands:
      - {kernel: edges, global: [across, down], local: [8, 8], args: [u, v, w, h]}
      - {kernel: loops, global: [across, down], local: [8, 8], args: [v, u, w, h]}
