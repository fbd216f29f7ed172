x-remark: unreadable
x-run: --fuse=always here
x-follow:
  - {hint: "Write the kernel", change: ["__asm__(\"\"); ", ""]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void odd(global const float *a, global float *b) { __asm__(""); b[I] = a[I]; }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: odd, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
