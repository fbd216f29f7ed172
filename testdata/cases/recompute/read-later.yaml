# An internal result is read again after a fence.
# expect: kept=t
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
  again: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
  - fence
  - {kernel: inc, global: n, args: [t, again]}
