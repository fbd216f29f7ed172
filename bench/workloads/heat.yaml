# Two steps of the heat equation in three dimensions. Floor: 8 bytes a cell.
version: 1
params: {w: 512, h: 512, d: 256, gw: (w + 31) / 32 * 32, gh: (h + 7) / 8 * 8}
programs: [{file: mixed.cl}]
buffers:
  grid: {type: float, count: w * h * d, init: random}
  out: {type: float, count: w * h * d}
  between: {type: float, count: w * h * d, internal: true}
commands:
  - {kernel: diffuse, global: [gw, gh, d], local: [32, 8, 1], args: [grid, between, 0.1, w, h, d]}
  - {kernel: diffuse, global: [gw, gh, d], local: [32, 8, 1], args: [between, out, 0.1, w, h, d]}
