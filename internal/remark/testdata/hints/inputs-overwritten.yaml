x-remark: inputs-overwritten
x-run: --fuse=always
x-follow:
  - {hint: "Write the result", change: ["[t, a]", "[t, y]"]}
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
  - {kernel: mirror, global: n, args: [t, a]}
