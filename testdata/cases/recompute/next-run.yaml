# The next run reads what the producer stores.
# expect: kept=t
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  first: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: smooth, global: n, args: [t, first, n]}
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
