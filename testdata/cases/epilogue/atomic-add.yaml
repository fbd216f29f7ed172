# The consumer would count an element twice.
# expect: launches>=2
version: 1
programs: [{file: kernels.cl}]
buffers:
  a: {type: float, count: 4096, init: random}
  b: {type: float, count: 64, init: random}
  c: {type: float, count: 8192, init: random}
  y: {type: float, count: 8192, init: random}
commands:
  - {kernel: twice, global: 4096, local: 64, args: [a, c]}
  - {kernel: counting, global: 4096, args: [c, y]}
