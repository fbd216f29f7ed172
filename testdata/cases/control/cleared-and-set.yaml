# The first command clears the condition, and the last may set it again.
# expect: launches<=5
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}]
buffers:
  x: {type: float, count: n, init: random}
  y: {type: float, count: n}
  words: {type: int, count: 3}
commands:
  - {fill: words, value: 6}
  - while: words + 2
    limit: 100
    commands:
      - {fill: words + 2, value: 0}
      - fence
      - {kernel: mirror, global: n, args: [x, y]}
      - fence
      - {copy: y, to: x}
      - {kernel: count_down, global: 1, args: [words + 1]}
      - {copy: words + 1, to: words + 2, count: 1}
