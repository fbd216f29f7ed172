# Without a promise, an index from a table blocks fusion.
# expect: launches==2 remark=unknown-access
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void put(global const float *a, global const int *at, global float *t) { t[at[get_global_id(0)]] = a[get_global_id(0)]; }
      kernel void take(global const float *t, global const int *at, global float *out) { out[get_global_id(0)] = t[at[get_global_id(0)]]; }
buffers:
  a: {type: float, count: n, init: random}
  at: {type: int, count: n, init: iota}
  t: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: put, global: n, args: [a, at, t]}
  - {kernel: take, global: n, args: [t, at, out]}
