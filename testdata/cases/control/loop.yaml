# What a trip needs only for itself is internalized. The condition changes before the trip's last command.
# expect: internalized=t
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  left: {type: int, count: 1}
commands:
  - {fill: left, value: 7}
  - while: left
    limit: 7
    commands:
      - {kernel: grow, global: n, args: [x, t]}
      - {kernel: count_down, global: 1, args: [left]}
      - {kernel: add, global: n, args: [t, x, x]}
