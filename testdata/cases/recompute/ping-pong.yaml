# Each launch must read one buffer and write the other.
# expect: launches<=3
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
commands:
  - {repeat: 4, commands: [{kernel: smooth, global: n, args: [a, t, n]}, {kernel: smooth, global: n, args: [t, a, n]}]}
