x-remark: code-size
x-run: --fuse=auto
x-follow:
  - {hint: "A launch this large", change: ["--fuse=auto", "--fuse=always"]}
version: 1
params: {n: 65536}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: 140 * n}
  y: {type: float, count: 140 * n}
commands:
  - {repeat: 140, as: k, commands: [{kernel: inc, global: n, args: [a + k * n, y + k * n]}]}
