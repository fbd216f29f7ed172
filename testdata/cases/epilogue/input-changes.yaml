# A command between the two overwrites the producer's input.
# expect: launches>=3
version: 1
programs: [{file: kernels.cl}]
buffers:
  a: {type: float, count: 4096, init: random}
  b: {type: float, count: 64, init: random}
  c: {type: float, count: 8192, init: random}
  y: {type: float, count: 8192, init: random}
commands:
  - {kernel: tiled, global: 4096, local: 64, args: [a, c]}
  - {kernel: tiled, global: 4096, local: 64, args: [y, a]}
  - {kernel: biased, global: 4096, args: [c, a, y]}
