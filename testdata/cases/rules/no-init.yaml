# The two guards agree, but only the user knows.
# expect: launches==1 internalized=t
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void put(global const int *a, global float *t) { int i = get_global_id(0); if (a[i] > 10) t[i] = a[i]; }
      kernel void take(global const int *a, global const float *t, global float *out) { int i = get_global_id(0); if (a[i] * a[i] > 400) out[i] = t[i]; }
buffers:
  a: {type: int, count: n, init: random}
  t: {type: float, count: n, internal: true, no_init: true}
  out: {type: float, count: n}
commands:
  - {kernel: put, global: n, args: [a, t]}
  - {kernel: take, global: n, args: [a, t, out]}
