# The producer's result is seen, and it adds to a sum: both must happen once.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void both(global const float *a, global float *t, global float *sum) { int i = get_global_id(0); t[i] = a[i] * 3; sum[i] += a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random}
  sum: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: both, global: n, args: [a, t, sum]}
  - {kernel: smooth, global: n, args: [t, out, n]}
