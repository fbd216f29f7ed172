x-remark: no-gain
x-run: --fuse=auto
x-follow:
  - {hint: "Nothing is wrong", change: ["--fuse=auto", "--fuse=always"]}
version: 1
params: {n: 67108864}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  b: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [b, y]}
