# The sum reads what its work-item stores in the next iteration, so the loops stay two.
# expect: launches==1
version: 1
params: {n: 5003}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n+64, init: random}
  sums: {type: float, count: 4, init: random}
commands:
  - {kernel: grow, global: n, args: [a, n]}
  - {kernel: strided_sum, global: 64, local: 16, args: [a, sums, 64, n]}
