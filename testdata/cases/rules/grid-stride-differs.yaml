# With another stride, they do once each trip is a work-item of its own.
# expect: launches==1
version: 1
params: {n: 100003}
programs:
  - source: |
      kernel void twice(global const float *a, global float *b, int n) { for (int i = get_global_id(0); i < n; i += get_global_size(0)) b[i] = 2 * a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n}
  out: {type: float, count: n}
commands:
  - {kernel: twice, global: 1024, args: [a, t, n]}
  - {kernel: twice, global: 768, args: [t, out, n]}
