# The consumer overwrites some elements before it reads them.
# expect: launches>=2
version: 1
programs: [{file: kernels.cl}]
buffers:
  a: {type: float, count: 4096, init: random}
  b: {type: float, count: 64, init: random}
  c: {type: float, count: 8192, init: random}
  y: {type: float, count: 8192, init: random}
commands:
  - {kernel: tiled, global: 4096, local: 64, args: [a, c]}
  - {kernel: clearing, global: 4096, args: [c, y]}
