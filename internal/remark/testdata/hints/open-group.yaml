x-remark: open-group
x-run: --fuse=always without-local-sizes
x-follow:
  - {hint: "Give the launch", change: [" without-local-sizes", ""]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void rank(global const float *a, global float *b) { if (I < 4000) b[I] = a[I] + get_local_id(0); }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: rank, global: n, local: 64, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
