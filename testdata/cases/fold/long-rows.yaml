# The loops stay loops, and those before the barrier become one.
# expect: launches==1 internalized=sums
version: 1
params: {rows: 8, cols: 1001, n: rows * cols}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  sums: {type: float, count: rows, init: random, internal: true}
commands:
  - {kernel: grow, global: n, args: [a, n]}
  - {kernel: row_sum, global: rows * 16, local: 16, args: [a, sums, cols]}
  - {kernel: scale, global: n, args: [a, sums, cols]}
