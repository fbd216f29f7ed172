x-remark: kept-shared
x-run: --fuse=always
x-follow:
  - {hint: "It goes once", change: ["- fence", "- barrier"]}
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
  - fence
  - {kernel: inc, global: n, args: [t, y]}
