x-remark: too-many-parameters
x-run: --fuse=always
x-device: {param_bytes: 32}
x-follow:
  - {hint: "Pass fewer", change: ["[t, b, y]", "[t, a + n, y]"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: 2 * n}
  b: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: add, global: n, args: [t, b, y]}
