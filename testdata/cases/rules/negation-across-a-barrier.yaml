# Each way to negate, with a result that is needed after the barrier that fusing adds. Intel's CPU runtime gave all work-items the last one's.
# expect: launches==1
version: 1
params: {n: 1024}
programs:
  - source: |
      kernel void negate(global const float *a, global float *t, global float4 *kept) {
        int i = get_global_id(0);
        float x = a[i];
        t[i] = exp(x);
        kept[i] = (float4)(-x, (x + 1) * -1.0f, -0.0f - (x + 2), as_float(as_uint(x + 3) ^ 0x80000000u));
      }
      kernel void swap(global const float *t, global const float4 *kept, global float4 *out, global float *other) {
        int i = get_global_id(0);
        other[i] = t[get_group_id(0) * 64 + 63 - get_local_id(0)];
        out[i] = kept[i];
        barrier(CLK_GLOBAL_MEM_FENCE);
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  kept: {type: float4, count: n, internal: true}
  out: {type: float4, count: n}
  other: {type: float, count: n}
commands:
  - {kernel: negate, global: n, local: 64, args: [a, t, kept]}
  - {kernel: swap, global: n, local: 64, args: [t, kept, out, other]}
