# NVIDIA's driver merges a built-in's last product with a sum, or a power of two, only if the product has no other use.
# Fused, the calls on x gain a use, since plain makes the same ones; those on z lose one, with the stores to t.
# expect: launches==1 internalized=t
version: 1
params: {n: 4096}
programs:
  - source: |
      #define EACH(f) f(0, exp(v)) f(1, exp10(v * -0.39f)) f(2, native_log(-v)) f(3, native_tan(v)) \
        f(4, native_divide(y[i], v)) f(5, dot(v, y[i])) f(6, exp((float2)(v + 1, v - 1)).y) f(7, half_exp(v + 2))
      #define KERNEL(name, f) kernel void name(global const float *x, global const float *y, global float8 *out, global float8 *t) { \
        size_t i = get_global_id(0); float v = x[i]; float8 r = 0, kept = 0; EACH(f) out[i] = r; if (t) t[i] = kept; }
      #define PLAIN(lane, call) r.s##lane = call;
      #define SUM(lane, call) r.s##lane = call + y[i];
      #define HALF(lane, call) r.s##lane = call * 0.5f;
      #define KEPT_SUM(lane, call) r.s##lane = (kept.s##lane = call) + y[i];
      #define KEPT_HALF(lane, call) r.s##lane = (kept.s##lane = call) * 0.5f;
      KERNEL(plain, PLAIN) KERNEL(sum, SUM) KERNEL(halve, HALF) KERNEL(kept_sum, KEPT_SUM) KERNEL(kept_halve, KEPT_HALF)
buffers:
  x: {type: float, count: n, init: {random: [-103, -88]}}
  z: {type: float, count: 2 * n, init: {random: [-103, -88]}}
  y: {type: float, count: n, init: {random: [-2, 2]}}
  a: {type: float8, count: n}
  b: {type: float8, count: n}
  c: {type: float8, count: n}
  d: {type: float8, count: n}
  e: {type: float8, count: n}
  t: {type: float8, count: n, internal: true}
commands:
  - {kernel: sum, global: n, args: [x, y, a, null]}
  - {kernel: halve, global: n, args: [x, y, b, null]}
  - {kernel: plain, global: n, args: [x, y, c, null]}
  - {kernel: kept_sum, global: n, args: [z, y, d, t]}
  - {kernel: kept_halve, global: n, args: [z + n, y, e, t]}
