# NVIDIA's exp ends in a product, which its driver merges with a power of two that it can see. Subnormal results show that.
# expect: launches==1 internalized=t
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void grow(global const float *x, global float *t) { t[get_global_id(0)] = exp(x[get_global_id(0)]); }
      kernel void halve(global const float *t, global float *a) { a[get_global_id(0)] = t[get_global_id(0)] * 0.5f; }
      kernel void scaled(global const float *y, global float *b, float by) { b[get_global_id(0)] = exp(y[get_global_id(0)]) * by; }
buffers:
  x: {type: float, count: n, init: {random: [-103, -88]}}
  y: {type: float, count: n, init: {random: [-103, -88]}}
  a: {type: float, count: n}
  b: {type: float, count: n}
  t: {type: float, count: n, internal: true}
commands:
  - {kernel: grow, global: n, args: [x, t]}
  - {kernel: halve, global: n, args: [t, a]}
  - {kernel: scaled, global: n, args: [y, b, 4]}
