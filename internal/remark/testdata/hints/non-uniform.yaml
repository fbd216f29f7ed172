x-remark: non-uniform
x-run: --fuse=always
x-device: {version: "OpenCL 2.1"}
x-follow:
  - {hint: "Round", change: ["global: 4000", "global: 4032"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - options: -cl-std=CL2.0
    source: |
      #define I get_global_id(0)
      kernel void rank(global const float *a, global float *b) { if (I < 4000) b[I] = a[I] + get_local_id(0); }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: rank, global: 4000, local: 64, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
