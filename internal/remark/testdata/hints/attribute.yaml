x-remark: attribute
x-run: --fuse=always
x-follow:
  - {hint: "Remove the attribute", change: ["__attribute__((num_compute_units(2))) ", ""]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      __attribute__((num_compute_units(2))) kernel void odd(global const float *a, global float *b) { b[I] = a[I]; }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: odd, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
