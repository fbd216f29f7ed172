x-remark: kept-access
x-run: --fuse=always
x-follow:
  - {hint: "Use plain", change: ["atomic_inc(t + I)", "t[I]++"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      #define I get_global_id(0)
      kernel void count(global int *t, global float *y) { t[I] = y[I]; y[I] = atomic_inc(t + I); }
buffers:
  t: {type: int, count: n, no_init: true, internal: true}
  y: {type: float, count: n}
commands:
  - {kernel: count, global: n, args: [t, y]}
