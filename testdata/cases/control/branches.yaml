# Branches in a loop and in each other, one of which changes its own condition.
# expect: internalized=t
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  y: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  left: {type: int, count: 1}
  flag: {type: char, count: 2}
commands:
  - {fill: left, value: 5}
  - while: left
    limit: 5
    commands:
      - {kernel: odd, global: 1, args: [left, flag + 1]}
      - if: flag + 1
        commands:
          - {kernel: grow, global: n, args: [x, t]}
          - {fill: flag + 1, value: 0}
          - {kernel: add, global: n, args: [t, y, y]}
        else:
          - if: flag
            commands: [{kernel: mirror, global: n, args: [y, x]}]
            else: [{fill: flag, value: 1, count: 1}]
          - {kernel: grow, global: n, args: [y, t]}
          - {kernel: add, global: n, args: [t, x, x]}
      - {kernel: count_down, global: 1, args: [left]}
  - if: left
    commands: [{fill: x, value: 9}]
  - if: left
    else: [{kernel: grow, global: n, args: [y, y]}]
