# The host tests the condition of what holds a loop.
# expect: remark=host-tests
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  y: {type: float, count: n}
  outer: {type: int, count: 1}
  inner: {type: int, count: 1, internal: true}
  flag: {type: char, count: 1, internal: true}
commands:
  - {fill: outer, value: 4}
  - while: outer
    limit: 4
    commands:
      - {copy: outer, to: inner}
      - {kernel: odd, global: 1, args: [outer, flag]}
      - if: flag
        commands:
          - while: inner
            limit: 4
            commands:
              - {kernel: mirror, global: n, args: [x, y]}
              - {kernel: smooth, global: n, args: [y, x]}
              - {kernel: count_down, global: 1, args: [inner]}
        else: [{kernel: grow, global: n, args: [x, x]}]
      - {kernel: count_down, global: 1, args: [outer]}
