# The sums of the next trip share a launch with the update of this one.
# expect: kept=sums
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  y: {type: float, count: n, init: random}
  sums: {type: float, count: n / 64, internal: true}
  mean: {type: float, count: 1, internal: true}
  left: {type: int, count: 1}
commands:
  - {fill: left, value: 3}
  - while: left
    limit: 3
    commands:
      - {kernel: sum, global: n, local: 64, args: [x, sums]}
      - {kernel: sum, global: 64, local: 64, args: [sums, mean]}
      - {kernel: count_down, global: 1, args: [left]}
      - {kernel: shrink, global: n, args: [x, mean, 1]}
