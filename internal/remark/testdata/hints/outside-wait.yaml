x-remark: outside-wait
x-run: --fuse=always last-waits
x-follow:
  - {hint: "Have both", change: ["last-waits", "all-wait"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
