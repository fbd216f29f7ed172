# One Adam step, in place, without bias correction. Floor: 28 bytes an element.
version: 1
params: {n: 67108864, items: (n + 255) / 256 * 256, rate: 0.001}
programs: [{file: vector.cl}]
buffers:
  p: {type: float, count: n, init: random}
  g: {type: float, count: n, init: random}
  m: {type: float, count: n, init: random}
  v: {type: float, count: n, init: random}
  squared: {type: float, count: n, internal: true}
  step: {type: float, count: n, internal: true}
commands:
  - {kernel: axpby, global: items, local: 256, args: [0.1, g, 0.9, m, n]}
  - {kernel: mul, global: items, local: 256, args: [g, g, squared, n]}
  - {kernel: axpby, global: items, local: 256, args: [0.001, squared, 0.999, v, n]}
  - {kernel: divide_by_root, global: items, local: 256, args: [m, v, 1.0e-8, step, n]}
  - {kernel: axpby, global: items, local: 256, args: [-rate, step, 1, p, n]}
