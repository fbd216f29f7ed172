# A second tile is computed from the first, and the weights are in local memory too.
# expect: launches<=1 internalized=t barriers_removed>=4
version: 1
params: {n: 4099}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  k: {type: float, count: 2, init: random}
  t: {type: float, count: n, internal: true}
  v: {type: float, count: n}
commands:
  - {kernel: phases, global: (n + 59) / 60 * 64, local: 64, args: [u, t, k, n]}
  - {kernel: phases, global: (n + 59) / 60 * 64, local: 64, args: [t, v, k, n]}
