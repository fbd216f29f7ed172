# Grid-stride loops over other lengths and launches, one of which reads what its neighbours stored.
# expect: launches==1 internalized=t,u
version: 1
params: {n: 5003}
programs:
  - source: |
      #define EACH(n) for (long i = get_global_id(0); i < n; i += get_global_size(0))
      kernel void add(global float *z, global const float *x, global const float *y, long n) { EACH(n) z[i] = x[i] + y[i]; }
      kernel void mark(global float *z, global const float *x, long n) { EACH(n) z[i] = x[i] * get_local_id(0) + get_group_id(0); }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  u: {type: float, count: n, internal: true}
  b: {type: float, count: n, init: random}
commands:
  - {kernel: mark, global: 192, local: 32, args: [t, a, n]}
  - {kernel: add, global: 256, local: 64, args: [u, t, t + 2, n - 2]}
  - {kernel: add, global: 128, args: [b, u, a, n - 2]}
