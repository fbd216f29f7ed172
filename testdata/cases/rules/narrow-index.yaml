# An index of 8 bits wraps, and then is no longer the work-item's own.
# expect: launches==2 remark=crosses-groups
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
      kernel void wrapped(global const float *t, global float *out) { uchar j = get_global_id(0); out[get_global_id(0)] = t[j]; }
buffers:
  t: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [t, t]}
  - {kernel: wrapped, global: n, args: [t, out]}
