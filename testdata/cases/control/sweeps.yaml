# Sweeps in a body use scratch memory, and leave the grid in its place for each test.
# expect: internalized=t
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  left: {type: int, count: 1}
commands:
  - {fill: left, value: 3}
  - while: left
    limit: 3
    commands:
      - repeat: 3
        commands:
          - {kernel: smooth, global: n, args: [x, t]}
          - {copy: t, to: x}
      - {kernel: count_down, global: 1, args: [left]}
