# Nor with other floating-point options.
# expect: launches==2 remark=math-options
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - options: -cl-fast-relaxed-math
    source: "kernel void fast(global const float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)] / 3; }"
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: fast, global: n, args: [a, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
