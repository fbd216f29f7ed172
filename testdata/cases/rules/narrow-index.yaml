# An index of 8 bits wraps, and then is no longer the work-item's own.
# expect: launches==2 remark=crosses-groups
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
      kernel void wrapped(global const float *t, global float *out) { uchar j = get_global_id(0); out[get_global_id(0)] = t[j]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n}
  out: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: wrapped, global: n, args: [t, out]}
