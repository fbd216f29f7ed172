# A driver may have two versions of these: one for whole vectors of work-items, and one for those that are left over.
# expect: launches==1
version: 1
params: {n: 4099}
programs:
  - source: |
      kernel void shift(global float *a) { a[get_global_id(0)] += 0.01f; }
      kernel void all_of(global const float *a, global float *o, int n) {
        int i = get_global_id(0);
        float x = a[i], y = a[n + i], z = a[2 * n + i];
        o[i] = mad(x, y, z);
        o[n + i] = mix(x, y, z) + mix((float2)(x, y), (float2)(y, z), z).y;
        o[2 * n + i] = rsqrt(x);
        o[3 * n + i] = native_rsqrt(x) + half_rsqrt(x);
        o[4 * n + i] = native_divide(y, x) + half_divide(z, x) + native_recip(x);
        o[5 * n + i] = native_sqrt(x) + half_sqrt(y) + half_recip(x);
      }
buffers:
  a: {type: float, count: 3 * n, init: random}
  o: {type: float, count: 6 * n}
commands:
  - {kernel: shift, global: n, args: [a]}
  - {kernel: all_of, global: n, args: [a, o, n]}
