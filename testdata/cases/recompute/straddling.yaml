# Each load takes half of each of two stored elements.
# expect: launches==2 remark=not-invertible
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void words(global const int *a, global short *t) { int i = get_global_id(0); t[i] = a[i] * 77; }
      kernel void halves(global const int *t, global int *out) { out[get_global_id(0)] = t[get_global_size(0) - 1 - get_global_id(0)]; }
buffers:
  a: {type: int, count: n, init: random}
  t: {type: int, count: n, init: random}
  out: {type: int, count: n, init: random}
commands:
  - {kernel: words, global: n, args: [a, t]}
  - {kernel: halves, global: n / 2, args: [t, out]}
