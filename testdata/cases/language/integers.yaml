# Every integer type wraps, shifts, divides and compares as it does in the source.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      #define TRY(T, U, slot) { T x = (T)(a[i] * 0x9e3779b97f4a7c15ul >> 7), y = (T)(a[(i + 1) % 4096] * 0xc2b2ae3d27d4eb4ful >> 9); \
        U ux = x, uy = y; global long *o = out + (i * 8 + slot) * 8; \
        o[0] = (T)((ulong)ux * uy + uy); o[1] = (T)(x >> (y & 7)) + (T)(ux << (uy & 3)); o[2] = y > 0 ? x / y + x % y : x / 7 - x % 5; \
        o[3] = (x < y) + 2 * (x >= y) + 4 * (ux > uy) + 8 * !x; o[4] = (long)min(x, y) ^ max(x, y) ^ clamp(x, (T)3, (T)90); \
        o[5] = (long)abs((T)(x | 1)) ^ abs_diff(x, y) ^ add_sat(x, y) ^ hadd(x, y); o[6] = (long)clz(x) ^ popcount(y) ^ rotate(x, y) ^ mul_hi(x, y); \
        o[7] = (long)convert_uchar_sat(x) + convert_short(y) + select(x, y, (T)(x & 1)) / 4 + (T)~x / 4; }
      kernel void all_types(global const ulong *a, global long *out) {
        size_t i = get_global_id(0);
        TRY(char, uchar, 0) TRY(uchar, uchar, 1) TRY(short, ushort, 2) TRY(ushort, ushort, 3)
        TRY(int, uint, 4) TRY(uint, uint, 5) TRY(long, ulong, 6) TRY(ulong, ulong, 7)
      }
buffers:
  a: {type: ulong, count: n, init: iota}
  out: {type: long, count: 64*n}
  mark: {type: int, count: 1}
commands:
  - {kernel: all_types, global: n, args: [a, out]}
  - {fill: mark, value: 1}
