# Data decides whether an element is stored, so the others must come from memory.
# expect: launches==2 remark=still-needed
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void pairs(global const float *a, global float *t) { int i = get_global_id(0); t[2 * i] = a[i]; if (a[i] > 0.5f) t[2 * i + 1] = -a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: 2*n, init: random}
  out: {type: float, count: 2*n, init: random}
commands:
  - {kernel: pairs, global: n, args: [a, t]}
  - {kernel: smooth, global: 2 * n, args: [t, out, 2 * n]}
