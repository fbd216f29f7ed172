# Vectors of every width, with halves, swizzles, varying lanes, and loads that are not aligned.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void vectors(global const float *a, global float3 *three, global uchar16 *bytes, global half *halves, global float *out, int2 shift) {
        int i = get_global_id(0);
        float8 v = vload8(i, a + 1);
        v.odd = v.lo - v.hi.yxwz;
        v[i & 7] = v[(i + shift.y) & 7] * shift.x;
        three[i] = v.s357 + vload3(i, a);
        bytes[i] = as_uchar16(v.even) + (uchar16)(i) << (uchar16)(i & 15);
        vstore_half4_rtp(v.hi, i, halves);
        vstore2(vloada_half2(2 * i, halves) + vload_half(4 * i + 3, halves), i, out + 1);
      }
buffers:
  a: {type: float, count: 8*n+1, init: random}
  three: {type: float3, count: n}
  bytes: {type: uchar16, count: n}
  halves: {type: half, count: 4*n}
  out: {type: float, count: 2*n+1}
  mark: {type: int, count: 1}
commands:
  - {kernel: vectors, global: n, args: [a, three, bytes, halves, out, [3, -2]]}
  - {fill: mark, value: 1}
