x-remark: crosses-groups
x-run: --fuse=always
x-follow:
  - {hint: "Only the end", change: ["kernel: mirror", "kernel: inc"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void bump(global int *a) { atomic_inc(a + I); }
buffers:
  t: {type: int, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: bump, global: n, args: [t]}
  - {kernel: mirror, global: n, args: [t, y]}
