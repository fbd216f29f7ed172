# A promise of one work-group gets a barrier.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void put(global const float *a, global const int *at, global float *t) { t[at[get_global_id(0)] ^ 63] = a[get_global_id(0)]; }
      kernel void take(global const float *t, global float *out) { out[get_global_id(0)] = t[get_global_id(0)]; }
buffers:
  a: {type: float, count: n, init: random}
  at: {type: int, count: n, init: iota}
  t: {type: float, count: n, scope: group}
  out: {type: float, count: n}
commands:
  - {kernel: put, global: n, local: 64, args: [a, at, t]}
  - {kernel: take, global: n, local: 64, args: [t, out]}
