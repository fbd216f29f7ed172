# Overloads of built-ins are called, and passed over; one is not overloadable, and one is never called.
# expect: launches<=1
version: 1
params: {n: 64}
programs:
  - source: |
      typedef struct { float re, im; } pair;
      __attribute__((overloadable)) float min(float a, int b) { return a + b; }
      __attribute__((overloadable)) float length(pair z) { return z.re - z.im; }
      static __attribute__((overloadable)) float fmin(float a, long b) { return 1; }
      float fmax(float a, int b) { return a * b; }
      kernel void ka(global const float *x, global float *t) {
        size_t i = get_global_id(0);
        pair z = {x[i], 3};
        t[i] = min(x[i], 0.5f) - min(x[i], 2) * length(z);
      }
      kernel void kb(global const float *t, global float *y) { size_t i = get_global_id(0); y[i] = fmax(t[i], 2.5f) + fmax(t[i], 3) + fmin(t[i], 0.5f); }
buffers:
  x: {type: float, count: n, init: random}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: ka, global: n, args: [x, t]}
  - {kernel: kb, global: n, args: [t, y]}
