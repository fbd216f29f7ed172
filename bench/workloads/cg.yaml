# The update of a conjugate-gradient iteration and its residual norm. Floor: 24 bytes an element.
version: 1
params: {n: 67108864, items: (n + 255) / 256 * 256, groups: 2048, alpha: 0.001}
programs: [{file: vector.cl}]
buffers:
  x: {type: float, count: n, init: random}
  r: {type: float, count: n, init: random}
  p: {type: float, count: n, init: random}
  q: {type: float, count: n, init: random}
  ones: {type: float, count: groups, init: 1}
  sums: {type: float, count: groups, internal: true}
  norm: {type: float, count: 1}
commands:
  - {kernel: axpby, global: items, local: 256, args: [alpha, p, 1, x, n]}
  - {kernel: axpby, global: items, local: 256, args: [-alpha, q, 1, r, n]}
  - {kernel: partial_dot, global: groups * 256, local: 256, args: [r, r, sums, {local: 1024}, n]}
  - {kernel: partial_dot, global: 256, local: 256, args: [sums, ones, norm, {local: 1024}, groups]}
