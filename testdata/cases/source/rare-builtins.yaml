# clang's built-ins that not every driver builds: tests for overflow, also on operands that differ in sign; those on long long; reductions.
# expect: launches<=1
version: 1
params: {n: 512}
programs:
  - source: |
      ulong spread(uint seed, int i) {
        ulong x = (seed + i) * 0x9e3779b97f4a7c15ul;
        ulong edges[] = {0, 1, -1, 0x7fffffff, 0x80000000, 0xffffffff, LONG_MAX, LONG_MIN};
        return x >> 62 == 0 ? edges[x >> 20 & 7] : (long)x >> (x >> 30 & 63);
      }
      #define PUT(x) sum = sum * 31 + (x)
      #define CHECK(op, A, B, R) { R r; PUT(__builtin_##op##_overflow((A)a, (B)b, &r)); PUT(r); }
      #define ALL(A, B, R) CHECK(add, A, B, R) CHECK(sub, A, B, R) CHECK(mul, A, B, R)
      kernel void overflows(global const uint *x, global ulong *t) {
        int i = get_global_id(0);
        ulong a = spread(x[i], i), b = spread(x[i], 7 * i + 1), sum = t[i];
        ALL(int, int, int) ALL(uint, uint, uint) ALL(long, long, long) ALL(ulong, ulong, ulong) ALL(uchar, uchar, uchar)
        ALL(int, uint, int) ALL(int, int, uint) ALL(short, ushort, char) ALL(long, ulong, ulong) ALL(ulong, int, long) ALL(long, long, int)
        CHECK(add, ulong, ulong, long) CHECK(mul, int, int, ulong)
        PUT(__builtin_popcountll(a)); PUT(__builtin_popcountll((int)a)); PUT(__builtin_clzll(a | 1)); PUT(__builtin_ctzll(a | 1ul << 63));
        int4 v = as_int4((ulong2)(a, b)) | 1, w = v.wyxz;
        PUT(__builtin_reduce_max(__builtin_elementwise_abs(v))); PUT(__builtin_reduce_xor(__builtin_elementwise_min(v, w)));
        ulong r; PUT(__builtin_add_overflow(a, -5, &r)); PUT(r); PUT(__builtin_add_overflow(a, ULONG_MAX, (long *)&r)); PUT(r);
        t[i] = sum;
      }
buffers:
  x: {type: uint, count: n, init: random}
  t: {type: ulong, count: n}
commands:
  - {kernel: overflows, global: n, args: [x, t]}
  - {kernel: overflows, global: n, args: [x, t]}
