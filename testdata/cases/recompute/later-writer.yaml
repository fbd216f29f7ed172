# Another launch overwrites part of what the producer stored.
# expect: launches>=2 remark=not-invertible
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: scatter, global: n / 2, args: [b, t, n]}
  - {kernel: smooth, global: n, args: [t, out, n]}
