# A read that starts at the work-item's own bytes runs on into the next one's.
# expect: launches==2 remark=crosses-groups
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
      kernel void pairs(global const float *t, global float2 *out) { out[get_global_id(0)] = vload2(0, t + get_global_id(0)); }
buffers:
  t: {type: float, count: n+1, init: random}
  out: {type: float2, count: n}
commands:
  - {kernel: inc, global: n, args: [t, t]}
  - {kernel: pairs, global: n, args: [t, out]}
