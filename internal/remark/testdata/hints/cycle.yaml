x-remark: cycle
x-run: --fuse=always
x-follow:
  - {hint: "They can fuse", change: ["kernel: loud", "kernel: inc"]}
  - {hint: "Or give it", change: ["[t, u]", "[b, v]"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  b: {type: float, count: n}
  t: {type: float, count: n}
  u: {type: float, count: n}
  v: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: loud, global: n, args: [t, u]}
  - {kernel: add, global: n, args: [t, u, y]}
