# clang's built-ins on integers, at every width, and on blocks of memory.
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
      kernel void bits(global const uint *x, global ulong *t) {
        int i = get_global_id(0);
        ulong a = spread(x[i], i), b = spread(x[i], 7 * i + 1), sum = 0;
        PUT(__builtin_popcountl(a)); PUT(__builtin_clzl(a | 1)); PUT(__builtin_ctzl(a | 1ul << 63)); PUT(__builtin_clzs(a | 1));
        PUT(__builtin_ffs(a)); PUT(__builtin_ffsl(a)); PUT(__builtin_parity(a)); PUT(__builtin_clrsb(a));
        PUT(__builtin_bswap16(a)); PUT(__builtin_bswap32(a)); PUT(__builtin_bswap64(a));
        PUT(__builtin_bitreverse8(a)); PUT(__builtin_bitreverse32(a)); PUT(__builtin_bitreverse64(a));
        PUT(__builtin_rotateleft8(a, b)); PUT(__builtin_rotateleft32(a, b)); PUT(__builtin_rotateright16(a, b)); PUT(__builtin_rotateright64(a, b));
        PUT(__builtin_abs((int)a | 1)); PUT(__builtin_labs(a | 1));
        __builtin_assume(i >= 0);
        if (__builtin_expect(i < 0, 0)) __builtin_unreachable();
        int4 v = __builtin_astype((ulong2)(a, b), int4) | 1, w = __builtin_shufflevector(v, v, 3, 1, 0, 6);
        PUT(__builtin_convertvector(w, short4).z);
        t[i] = sum;
      }
      kernel void blocks(global const uint *x, global ulong *t) {
        int i = get_global_id(0);
        uchar bytes[24];
        __builtin_memset(bytes, x[i], 24);
        __builtin_memcpy(bytes + 3, t + i, 8);
        __builtin_memmove(bytes + 5, bytes + 2, 12);
        __builtin_memmove(bytes + i % 5, bytes + i % 7, i % 13);
        ulong sum = t[i];
        for (int j = 0; j < 24; j++) PUT(bytes[j]);
        t[i] = sum;
      }
buffers:
  x: {type: uint, count: n, init: random}
  t: {type: ulong, count: n}
commands:
  - {kernel: bits, global: n, args: [x, t]}
  - {kernel: blocks, global: n, args: [x, t]}
