# The border of each buffer keeps what it held, so those cells still come from memory.
# expect: launches<=2
version: 1
params: {w: 72, h: 45, n: w * h}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n, init: random}
commands:
  - {repeat: 2, as: k, commands: [{kernel: inner, global: [w, h], args: [a, b, 0.25 + k, w, h]}, {kernel: inner, global: [w, h], args: [b, a, 0.5 + k, w, h]}]}
