# Each work-group does the second stage of a sum again, which adds to a result that they all read.
# expect: launches<=6
version: 1
params: {n: 100000}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  norm: {type: float, count: 1, init: random}
  sums: {type: float, count: 8, internal: true}
commands:
  - repeat: 4
    commands:
      - {kernel: partial, global: 512, local: 64, args: [a, sums, n]}
      - {kernel: total, global: 64, local: 64, args: [sums, norm, 8]}
      - {kernel: shrink, global: n, args: [a, norm]}
