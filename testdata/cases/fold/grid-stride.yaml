# Some work-items have one trip more than others.
# expect: launches==1
version: 1
params: {n: 5003}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  sums: {type: float, count: 4, init: random}
commands:
  - {kernel: grow, global: n, args: [a, n]}
  - {kernel: strided_sum, global: 64, local: 16, args: [a, sums, 0, n]}
