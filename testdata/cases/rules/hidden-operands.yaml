# A scalar, a fill and a square root each end up under a division in another kernel,
# and a quotient in another kernel's sum.
# expect: launches==1 internalized=t,three
version: 1
params: {n: 30000}
programs:
  - source: |
      kernel void root(global const float *a, global float *t) { t[get_global_id(0)] = sqrt(a[get_global_id(0)]); }
      kernel void ratio(global const float *a, global const float *t, global float *q) { q[get_global_id(0)] = a[get_global_id(0)] / t[get_global_id(0)]; }
      kernel void offset(global const float *a, global float *q) { q[get_global_id(0)] += a[get_global_id(0)]; }
      kernel void divide(global const float *a, global const float *t, global const float *three, global float4 *out, float by, int count) {
        size_t i = get_global_id(0);
        out[i] = (float4)(1 / t[i], a[i] / three[i], a[i] / by + pow(a[i], by), a[i] / count + a[i] / get_global_size(0));
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  three: {type: float, count: n, internal: true}
  out: {type: float4, count: n}
  q: {type: float, count: n}
commands:
  - {kernel: root, global: n, args: [a, t]}
  - {fill: three, value: 3}
  - {kernel: divide, global: n, args: [a, t, three, out, 0.5, 7]}
  - {kernel: ratio, global: n, args: [a, t, q]}
  - {kernel: offset, global: n, args: [a, q]}
