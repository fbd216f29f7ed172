x-remark: not-invertible
x-run: --fuse=always
x-follow:
  - {hint: "Have each element", change: ["kernel: scatter, global: n, args: [a, at, t]", "kernel: inc, global: n, args: [a, t]"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  at: {type: uint, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: scatter, global: n, args: [a, at, t]}
  - {kernel: mirror, global: n, args: [t, y]}
