# An index into the tile stops at the grid's edge, or turns back there.
# expect: launches<=2 internalized=t barriers_removed>=3
version: 1
params: {w: 149, h: 37, n: w * h, across: (w + 5) / 6 * 8, down: (h + 5) / 6 * 8}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  v: {type: float, count: n}
commands:
  - {kernel: stops, global: [across, down], local: [8, 8], args: [u, t, 0, w, h]}
  - {kernel: stops, global: [across, down], local: [8, 8], args: [t, v, 0, w, h]}
  - fence
  - {kernel: stops, global: [across, down], local: [8, 8], args: [v, u, 1, w, h]}
