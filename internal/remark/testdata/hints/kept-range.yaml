x-remark: kept-range
x-run: --fuse=always
x-follow:
  - {hint: "Make the range", change: ["[[0, n / 2]]", "[[0, n]]"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n}
  t: {type: float, count: 2 * n, internal_ranges: [[0, n / 2]]}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
