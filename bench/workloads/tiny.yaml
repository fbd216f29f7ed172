# 200 small launches: all of the time is launch overhead. Floor: one launch.
version: 1
params: {n: 1024}
programs: [{file: vector.cl}]
buffers:
  x: {type: float, count: n, init: random}
  y: {type: float, count: n, init: random}
  state: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
commands:
  - repeat: 100
    commands:
      - {kernel: mul, global: n, args: [state, y, t, n]}
      - {kernel: add, global: n, args: [t, x, state, n]}
