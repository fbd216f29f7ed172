x-remark: math-options
x-run: --fuse=always
x-follow:
  - {hint: "Build both", change: ["options: -cl-fast-relaxed-math", "options: -w"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - options: -cl-fast-relaxed-math
    source: |
      #define I get_global_id(0)
      kernel void twice(global const float *a, global float *b) { b[I] = 2 * a[I]; }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: twice, global: n, args: [t, y]}
