# A loop whose condition has two parts.
# expect: launches==1 internalized=t
version: 1
params: {n: 4099}
programs:
  - source: |
      kernel void twice(global const float *a, global float *b, int n) {
        int first = 4 * get_global_id(0);
        for (int j = 0; j < 4 && first + j < n; j++) b[first + j] = 2 * a[first + j];
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: twice, global: n / 4 + 1, args: [a, t, n]}
  - {kernel: twice, global: n / 4 + 1, args: [t, out, n]}
