x-remark: unordered
x-run: --fuse=always
x-follow:
  - {hint: "Order", change: ["queue: out-of-order", "queue: in-order"]}
version: 1
params: {n: 4096}
queue: out-of-order
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
