# A later launch overwrites only half of what the producer stored.
# expect: launches<=2
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
  - {kernel: mix_in, global: n / 2, args: [out, a, t, n]}
