x-remark: limit
x-run: --fuse-limit=1
x-follow:
  - {hint: "Raise", change: ["--fuse-limit=1", "--fuse-limit=2"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  u: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, u]}
  - {kernel: inc, global: n, args: [u, y]}
