# A body that never runs overwrites nothing.
# expect: kept=t
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  left: {type: long, count: 1}
commands:
  - {kernel: grow, global: n, args: [x, t]}
  - while: left
    limit: 3
    commands:
      - {fill: t, value: 3}
      - {fill: x, value: 4}
  - {kernel: add, global: n, args: [t, x, x]}
