# The consumer overwrites the producer's input, and compares its address.
# expect: kept=t
version: 1
params: {n: 131072}
programs:
  - file: kernels.cl
  - source: |
      kernel void back(global const float *t, global float *a, global float *out, int n) {
        int i = get_global_id(0);
        float x = t[n - 1 - i];
        a[i] = x; out[i] += (ulong)(a + i) / 4 % 32;
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - repeat: 6
    commands:
      - {kernel: inc, global: n, args: [a, t]}
      - {kernel: back, global: n, args: [t, a, out, n]}
