# A cell of the tile is a vector.
# expect: launches<=1 internalized=t barriers_removed>=2
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  u: {type: float4, count: n, init: random}
  t: {type: float4, count: n, internal: true}
  v: {type: float4, count: n}
commands:
  - {kernel: vectors, global: n, local: 64, args: [u, t, n]}
  - {kernel: vectors, global: n, local: 64, args: [t, v, n]}
