x-remark: unreadable
x-run: --fuse=always here FUSEC_CLANG=no-such-clang
x-follow:
  - {hint: "If clang", change: ["FUSEC_CLANG=no-such-clang", ""]}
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
