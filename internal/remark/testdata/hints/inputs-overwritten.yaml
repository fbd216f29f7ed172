x-remark: inputs-overwritten
x-run: --fuse=always
x-follow:
  - {hint: "Write the result", change: ["[t, a]", "[t, y]"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void swap_in(global const float *t, global float *a) { atomic_xchg(a + get_global_id(0), t[4095 - get_global_id(0)]); }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n, internal: true}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: swap_in, global: n, args: [t, a]}
