# A scalar kernel with an atomic operation happens once.
# expect: launches>=2
version: 1
params: {n: 65536}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  norm: {type: float, count: 1, init: random}
  calls: {type: int, count: 1}
commands:
  - {kernel: count, global: 1, args: [calls, norm]}
  - {kernel: shrink, global: n, args: [a, norm]}
