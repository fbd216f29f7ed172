# Nothing is computed again across a fence.
# expect: launches==2
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - fence
  - {kernel: smooth, global: n, args: [t, out, n]}
