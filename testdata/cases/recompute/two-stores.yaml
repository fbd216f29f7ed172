# Which of two stores wrote an element depends on the element.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void pairs(global const float *a, global float *t) { int i = get_global_id(0); t[2 * i] = a[i]; t[2 * i + 1] = -a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: 2*n, init: random}
  out: {type: float, count: 2*n, init: random}
commands:
  - {kernel: pairs, global: n, args: [a, t]}
  - {kernel: smooth, global: 2 * n, args: [t, out, 2 * n]}
