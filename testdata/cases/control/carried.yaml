# Internal memory that one trip leaves for the next must stay, even with no first contents.
# expect: kept=t,u
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true, no_init: true}
  u: {type: float, count: n, internal: true}
  left: {type: int, count: 1, internal: true}
commands:
  - {fill: left, value: 5}
  - {kernel: grow, global: n, args: [x, t]}
  - while: left
    limit: 100
    commands:
      - {kernel: add, global: n, args: [t, u, x]}
      - {kernel: grow, global: n, args: [x, t]}
      - {kernel: grow, global: n, args: [t, u]}
      - {kernel: count_down, global: 1, args: [left]}
