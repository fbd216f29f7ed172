x-remark: kept-unfused
x-run: --fuse=always
x-follow:
  - {hint: "Let that command", change: ["kernel: loud", "kernel: inc"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n, internal: true}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: loud, global: n, args: [t, y]}
