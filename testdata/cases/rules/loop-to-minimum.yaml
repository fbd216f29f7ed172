# A loop up to a minimum.
# expect: launches==1 internalized=t
version: 1
params: {n: 4099}
programs:
  - source: |
      kernel void twice(global const float *a, global float *b, int n) {
        int first = 4 * get_global_id(0);
        for (int j = first; j < min(first + 4, n); j++) b[j] = 2 * a[j];
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: twice, global: n / 4 + 1, args: [a, t, n]}
  - {kernel: twice, global: n / 4 + 1, args: [t, out, n]}
