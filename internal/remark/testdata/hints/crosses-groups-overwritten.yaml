x-remark: crosses-groups
x-run: --fuse=always
x-follow:
  - {hint: "Or have the second", change: ["[a]}", "[t]}"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void bump(global int *a) { atomic_inc(a + I); }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: mirror, global: n, args: [a, y]}
  - {kernel: bump, global: n, args: [a]}
