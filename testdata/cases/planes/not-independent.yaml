# A column is updated in place, summed, and overwritten while its old values are carried.
# expect: launches<=3
version: 1
params: {w: 21, h: 9, d: 41, n: w * h * d}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  v: {type: float, count: n, init: random}
commands:
  - {kernel: in_place, global: [w, h], args: [u, w, h, d]}
  - {kernel: running_sum, global: [w, h], args: [u, t, w, h, d]}
  - {kernel: old_value, global: [w, h], args: [t, w, h, d]}
  - {kernel: interior, global: [w, h], args: [t, v, w, h, d]}
