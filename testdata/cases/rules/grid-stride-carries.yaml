# With another stride they do not, and a loop that carries a value from trip to trip cannot be spread over other work-items.
# expect: launches==2
version: 1
params: {n: 100003}
programs:
  - source: |
      kernel void scan(global const float *a, global float *b, int n) { float s = 0; for (int i = get_global_id(0); i < n; i += get_global_size(0)) b[i] = s += a[i]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n}
  out: {type: float, count: n}
commands:
  - {kernel: scan, global: 1024, args: [a, t, n]}
  - {kernel: scan, global: 768, args: [t, out, n]}
