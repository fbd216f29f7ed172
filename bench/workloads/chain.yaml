# Horner's rule as eight element-wise launches. Floor: 12 bytes an element.
version: 1
params: {n: 67108864, items: (n + 255) / 256 * 256}
programs: [{file: vector.cl}]
buffers:
  x: {type: float, count: n, init: random}
  y: {type: float, count: n, init: random}
  out: {type: float, count: n}
  t: {type: float, count: n, internal: true}
  u: {type: float, count: n, internal: true}
commands:
  - {kernel: mul, global: items, local: 256, args: [x, y, t, n]}
  - repeat: 3
    commands:
      - {kernel: add, global: items, local: 256, args: [t, x, u, n]}
      - {kernel: mul, global: items, local: 256, args: [u, y, t, n]}
  - {kernel: add, global: items, local: 256, args: [t, x, out, n]}
