# A halo that is not the neighbour's cell, an element that is stored again, an update in place within a work-group, and a barrier that
# orders global memory too.
# expect: barriers_removed==0
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n, init: random}
  c: {type: float, count: n, init: random}
  d: {type: float, count: n, init: random}
  e: {type: float, count: n, init: random}
  f: {type: float, count: n, init: random}
  g: {type: float, count: n, init: random}
commands:
  - {kernel: halo_differs, global: n, local: 64, args: [a, b, n]}
  - {kernel: halo_elsewhere, global: n, local: 64, args: [b, c, n]}
  - {kernel: overwritten, global: n, local: 64, args: [c, d, n]}
  - fence
  - {kernel: in_place, global: n, local: 64, args: [d, e, n]}
  - {kernel: hands_on, global: n, local: 64, args: [e, f, g]}
