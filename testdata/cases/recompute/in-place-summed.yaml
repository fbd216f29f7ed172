# The consumer overwrites what its producer read, and each trip of its loop reads back what the last one stored. A twin would hide that.
# expect: kept=t
version: 1
params: {n: 131072}
programs:
  - source: |
      kernel void mirror(global const int *a, global int *t, int n) { t[get_global_id(0)] = a[n - 1 - get_global_id(0)]; }
      kernel void add_up(global const int *t, global int *a, int n) {
        for (int j = 0; j < 40; j++) a[get_global_id(0)] += t[j] % 7;
      }
buffers:
  a: {type: int, count: n, init: random}
  t: {type: int, count: n, internal: true}
commands:
  - repeat: 4
    commands:
      - {kernel: mirror, global: n, args: [a, t, n]}
      - {kernel: add_up, global: n, args: [t, a, n]}
