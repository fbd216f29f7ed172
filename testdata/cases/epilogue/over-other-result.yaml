# The consumer writes where other work-items of the producer do.
# expect: launches>=2
version: 1
programs: [{file: kernels.cl}]
buffers:
  a: {type: float, count: 4096, init: random}
  b: {type: float, count: 64, init: random}
  c: {type: float, count: 8192, init: random}
  y: {type: float, count: 8192, init: random}
commands:
  - {kernel: adding, global: 4096, local: 64, args: [a, c]}
  - {kernel: biased, global: 4096, args: [c, b, c + 4096]}
