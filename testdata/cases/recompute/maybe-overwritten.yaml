# Two launches store under guards that look alike, but data decides each.
# expect: launches==3 internalized=t kept=kept
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void some(global const float *a, global float *b, global float *c) { int i = get_global_id(0); b[i] = a[i] + 1; if (a[i] > 0.5f) c[i] = a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  kept: {type: float, count: n, internal: true}
  out: {type: float, count: n}
  seen: {type: float, count: n}
commands:
  - {kernel: some, global: n, args: [a, t, kept]}
  - {kernel: smooth, global: n, args: [t, out, n]}
  - fence
  - {kernel: some, global: n, args: [b, seen, kept]}
  - fence
  - {kernel: inc, global: n, args: [kept, seen]}
