# A promise says nothing of a fill, which has no work-items.
# expect: launches==3
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void backwards(global int *at, int n) { at[get_global_id(0)] = n - 1 - get_global_id(0); }
      kernel void bump(global const int *at, global float *t) { t[at[get_global_id(0)]] += 1; }
buffers:
  at: {type: int, count: n}
  t: {type: float, count: n, scope: item}
commands:
  - {kernel: backwards, global: n, args: [at, n]}
  - fence
  - {fill: t, value: 5}
  - {kernel: bump, global: n, args: [at, t]}
