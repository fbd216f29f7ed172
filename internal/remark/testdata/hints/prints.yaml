x-remark: prints
x-run: --fuse=always
x-follow:
  - {hint: "Remove the printf", change: ["[a, t, 1]", "[a, t, 0]"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void talk(global const float *a, global float *b, int on) { b[I] = a[I]; if (on) printf("%f", a[I]); }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: talk, global: n, args: [a, t, 1]}
  - {kernel: inc, global: n, args: [t, y]}
