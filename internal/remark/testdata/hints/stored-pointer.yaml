x-remark: stored-pointer
x-run: --fuse=always
x-follow:
  - {hint: "Pass the buffer", change: ["((global float *)at[0])[I]", "a[at[0] + I]"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void follow(global const float *a, global const ulong *at, global float *b) { b[I] = ((global float *)at[0])[I]; }
buffers:
  a: {type: float, count: n}
  at: {type: ulong, count: 1}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: follow, global: n, args: [a, at, t]}
  - {kernel: inc, global: n, args: [t, y]}
