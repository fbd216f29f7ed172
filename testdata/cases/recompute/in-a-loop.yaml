# The consumer loads in a loop that stays one, and again after it.
# expect: launches==1 internalized=t
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void window(global const float *t, global float *out, int n) {
        int i = get_global_id(0);
        float sum = 0;
        for (int k = 0; k < 40; k++) sum += t[min(i + k, n - 1)] * t[n - 1 - i];
        out[i] = sum - t[n - 1 - i];
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: window, global: n, args: [t, out, n]}
