# Distances within one buffer, and the low bits of an address, lead nowhere else. So these fuse.
# expect: launches<=1
version: 1
params: {n: 64}
programs:
  - source: |
      kernel void mirror(global const int *x, global int *t) {
        global const int *p = x + get_global_id(0);
        t[p - x] = x[(p - x) ^ ((ulong)p & 15) / 4];
      }
      kernel void span(global const int *begin, global const int *end, global const int *t, global int *y) {
        size_t i = get_global_id(0);
        int sum = begin[(end - begin) / 2] + begin[(global const int *)y == t ? 0 : i];
        for (global const int *p = begin; p != end; p++) sum += *p;
        y[i] = t[i] + sum;
      }
buffers:
  x: {type: int, count: n, init: random}
  t: {type: int, count: n}
  y: {type: int, count: n}
commands:
  - {kernel: mirror, global: n, args: [x, t]}
  - {kernel: span, global: n, args: [x, x + 40, t, y]}
