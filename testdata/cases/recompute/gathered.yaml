# The index comes from memory, and may be outside what the producer wrote.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  at: {type: int, count: n, init: random}
  t: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: 64, args: [a, t + 32]}
  - {kernel: gather, global: n, args: [t, at, out]}
