# The consumer would take a first value, which is later replaced, for an index.
# expect: launches>=2
version: 1
programs: [{file: kernels.cl}]
buffers:
  a: {type: float, count: 4096, init: random}
  b: {type: float, count: 64, init: random}
  c: {type: int, count: 8192, init: random}
  y: {type: float, count: 8192, init: random}
commands:
  - {kernel: indices, global: 4096, local: 64, args: [a, c]}
  - {kernel: gather, global: 4096, args: [c, b, y]}
