x-remark: reinterpreted
x-run: --fuse=always
x-follow:
  - {hint: "Give the buffer", change: ["type: int", "type: float"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: int, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
