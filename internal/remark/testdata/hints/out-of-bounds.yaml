x-remark: out-of-bounds
x-run: --fuse=always --allow-out-of-bounds
x-follow:
  - {hint: "Make the buffer", change: ["count: n - 1", "count: n"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n - 1}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
