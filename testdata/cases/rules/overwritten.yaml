# A store is forwarded only until something that may alias it is stored.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void clobber(global float *t, global const int *at, global float *out) {
        int i = get_global_id(0);
        t[4 * i] = 1; t[4 * i + (at[i] & 3)] = 2; out[i] = t[4 * i];
        for (int k = 0; k < at[i] % 3; k++) { out[i] += t[4 * i + 1]; t[4 * i + k + 1] += 5; }
        t[4 * i] = 3;
      }
buffers:
  t: {type: float, count: 4*n, init: random}
  at: {type: int, count: n, init: random}
  out: {type: float, count: n}
commands:
  - {kernel: clobber, global: n, args: [t, at, out]}
  - {kernel: clobber, global: n, args: [t, at, out]}
