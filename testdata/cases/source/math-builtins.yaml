# clang's built-ins on floats, which need not equal OpenCL's functions of the same names.
# expect: launches<=1
version: 1
params: {n: 512}
programs:
  - source: |
      kernel void values(global const float *x, global float *t, float p) {
        int i = get_global_id(0);
        float a = (x[i] - 0.5f) * 37, b = x[i] + 0.25f;
        t += 16 * i;
        t[0] = __builtin_sqrtf(b); t[1] = __builtin_sinf(a); t[2] = __builtin_cosf(a); t[3] = __builtin_expf(a);
        t[4] = __builtin_logf(b); t[5] = __builtin_powf(b, p); t[6] = __builtin_fmodf(a, b); t[7] = __builtin_fmaf(a, b, p);
        t[8] = __builtin_fminf(a, b) + __builtin_fmaxf(a, p); t[9] = __builtin_copysignf(__builtin_fabsf(b), a);
        t[10] = __builtin_floorf(a) + __builtin_ceilf(a) * __builtin_truncf(a); t[11] = __builtin_roundf(a) - __builtin_rintf(a * 2);
        t[12] = __builtin_exp2f(b); t[13] = __builtin_log2f(b); t[14] = __builtin_nearbyintf(a);
        t[15] = __builtin_elementwise_max((float2)(a, b), (float2)(p, a)).y;
      }
      kernel void classes(global const float *t, global int *y) {
        int i = get_global_id(0);
        uint edges[] = {0, 1, 0x7fffff, 0x800000, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};
        float a = i % 10 == 9 ? t[16 * i + 1] : as_float(edges[i % 10] | i / 10 << 31);
        y[i] = __builtin_isnan(a) | __builtin_isinf(a) << 1 | __builtin_isfinite(a) << 2 | __builtin_isnormal(a) << 3 |
          !__builtin_signbit(a) << 4 | __builtin_fpclassify(0, 1, 2, 3, 4, a) << 5 | __builtin_isunordered(a, 1.0f) << 8 |
          __builtin_isgreater(a, 0.5f) << 9 | (a == __builtin_inff()) << 10 | (__builtin_isinf_sign(a) + 1) << 11;
      }
buffers:
  x: {type: float, count: n, init: random}
  t: {type: float, count: 16 * n}
  y: {type: int, count: n}
commands:
  - {kernel: values, global: n, args: [x, t, 3]}
  - {kernel: classes, global: n, args: [t, y]}
