x-remark: recompute-cost
x-run: --fuse=auto
x-follow:
  - {hint: "The cost model expects a loss", change: ["--fuse=auto", "--fuse=always"]}
version: 1
params: {n: 4194304}
programs:
  - source: |
      #define I get_global_id(0)
      kernel void slow(global const float *a, global float *b) { float x = a[I]; for (int i = 0; i < 100; i++) x = sin(x); b[I] = x; }
      kernel void four(global const float *a, global float *b) { size_t n = get_global_size(0); b[I] = a[n - 1 - I] + a[I / 2] + a[I / 3] + a[I / 5]; }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n, internal: true}
  y: {type: float, count: n}
commands:
  - {kernel: slow, global: n, args: [a, t]}
  - {kernel: four, global: n, args: [t, y]}
