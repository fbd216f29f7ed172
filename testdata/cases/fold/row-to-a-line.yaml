# Each line of a work-group takes a row.
# expect: launches==1
version: 1
params: {rows: 8, cols: 100, n: rows * cols}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  sums: {type: float, count: rows, init: random, internal: true}
commands:
  - {kernel: grow, global: n, args: [a, n]}
  - {kernel: row_sum, global: [16, rows], local: [16, 4], args: [a, sums, cols]}
  - {kernel: scale, global: n, args: [a, sums, cols]}
