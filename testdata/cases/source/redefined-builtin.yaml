# The program defines a built-in's very signature. Drivers differ on which of the two is called.
# expect: launches==2 remark=unreadable
version: 1
params: {n: 64}
programs:
  - source: |
      __attribute__((overloadable)) float fdim(float a, float b) { return a + b; }
      kernel void ka(global const float *x, global float *t) { size_t i = get_global_id(0); t[i] = fdim(x[i], 0.5f); }
      kernel void kb(global float *t) { t[get_global_id(0)] += 1; }
buffers:
  x: {type: float, count: n, init: random}
  t: {type: float, count: n}
commands:
  - {kernel: ka, global: n, args: [x, t]}
  - {kernel: kb, global: n, args: [t]}
  - {kernel: kb, global: n, args: [t]}
