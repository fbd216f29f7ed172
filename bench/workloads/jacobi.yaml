# Four Jacobi sweeps. Floor: 8 bytes a cell.
version: 1
params: {w: 8192, h: 8192, gw: (w + 31) / 32 * 32, gh: (h + 7) / 8 * 8}
programs: [{file: image.cl}]
buffers:
  grid: {type: float, count: w * h, init: random}
  out: {type: float, count: w * h}
  ping: {type: float, count: w * h, internal: true}
  pong: {type: float, count: w * h, internal: true}
commands:
  - {kernel: sweep, global: [gw, gh], local: [32, 8], args: [grid, ping, w, h]}
  - {kernel: sweep, global: [gw, gh], local: [32, 8], args: [ping, pong, w, h]}
  - {kernel: sweep, global: [gw, gh], local: [32, 8], args: [pong, ping, w, h]}
  - {kernel: sweep, global: [gw, gh], local: [32, 8], args: [ping, out, w, h]}
