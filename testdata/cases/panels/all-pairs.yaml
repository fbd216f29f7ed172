# Each body sums over all the others, but for itself.
# expect: launches==1
version: 1
params: {n: 301}
programs:
  - source: |
      kernel void attract(global const float2 *at, global float *pull, int n) {
        int i = get_global_id(0);
        float sum = 0;
        for (int j = 0; j < n; j++) sum += j == i ? 0 : (at[j].x - at[i].x) * fabs(at[j].y - at[i].y);
        pull[i] = sum;
      }
buffers:
  at: {type: float2, count: n, init: random}
  pull: {type: float, count: n}
commands:
  - {kernel: attract, global: n, args: [at, pull, n]}
