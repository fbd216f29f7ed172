# Helpers are inline in each of C's ways.
# expect: launches<=1
version: 1
params: {n: 64}
programs:
  - source: |
      #define EXPORTED extern __inline__
      EXPORTED int twice(int a) { return a * 2; }
      static inline int next(int a) { return a + 1; }
      inline int flip(int a) { return ~a; }
      extern int flip(int a);
      inline __attribute__((always_inline)) int square(int a) { return (a & 255) * (a & 255); }
      kernel void ka(global const int *x, global int *t) { size_t i = get_global_id(0); t[i] = twice(next(x[i] & 1023)); }
      kernel void kb(global const int *t, global int *y) { size_t i = get_global_id(0); y[i] = square(flip(t[i])); }
buffers:
  x: {type: int, count: n, init: random}
  t: {type: int, count: n}
  y: {type: int, count: n}
commands:
  - {kernel: ka, global: n, args: [x, t]}
  - {kernel: kb, global: n, args: [t, y]}
