# Built-ins keep their argument types, and give second results through pointers.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void math(global const float4 *a, global float4 *out, global double *wide, global int4 *whole) {
        size_t i = get_global_id(0);
        float4 x = a[i], c, part; int4 e; int q; float3 v = x.xyz;
        out[6 * i] = exp(x) + pow(x, x.wzyx) + sincos(x, &c) * c + fmax(x, 0.5f);
        out[6 * i + 1] = frexp(x * 100, &e) + fract(x * 9, &part) + part + ldexp(x, 3) + remquo(x.x * 9, x.y + 1, &q) + q;
        out[6 * i + 2] = (float4)(cross(v, v.zxy), dot(v, v) + length(v) + distance(x, c));
        out[6 * i + 3] = select(x, smoothstep(0.1f, 0.9f, x), isless(x, c)) + any(x > 0.9f) + step(0.5f, x);
        out[6 * i + 4] = shuffle(x, as_uint4(x)) + convert_float4_rtz(as_int4(x)) + modf(x * 5, out + 6 * i + 5);
        wide[i] = log((double)x.x + 1e-300) / sqrt(2.0 + x.y) + (x.z != x.z) + (float)0.1;
        whole[i] = e + convert_int4_sat_rte(x * 1e10f) / 2 + (x < c) + as_int4(as_ulong2(x) >> 3) / 4;
      }
buffers:
  a: {type: float4, count: n, init: random}
  out: {type: float4, count: 6*n}
  wide: {type: double, count: n}
  whole: {type: int4, count: n}
  mark: {type: int, count: 1}
commands:
  - {kernel: math, global: n, args: [a, out, wide, whole]}
  - {fill: mark, value: 1}
