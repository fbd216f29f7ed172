x-remark: kept-contents
x-run: --fuse=always
x-follow:
  - {hint: "Write every", change: ["if (a[I] > 0) b[I] = 1;", "b[I] = a[I] > 0;"]}
  - {hint: "Or mark", change: ["internal: true", "internal: true, no_init: true"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void some(global const float *a, global float *b) { if (a[I] > 0) b[I] = 1; }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n, internal: true}
  y: {type: float, count: n}
commands:
  - {kernel: some, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
