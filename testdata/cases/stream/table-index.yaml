# A word of the grid indexes a table, so the stage must not run on the wrong words of a halo.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - source: |
      kernel void look_up(global const int *a, global int *b, global const int *table, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        if (x > 0 && y > 0 && x < w - 1 && y < h - 1) b[i] = table[min(a[i - 1], a[i + w]) - 1 + 1 / a[i + 1]];
      }
buffers:
  u: {type: int, count: n, init: {random: [1, 99]}}
  v: {type: int, count: n, init: {random: [1, 99]}}
  table: {type: int, count: 100, init: {random: [1, 99]}}
commands:
  - repeat: 2
    commands:
      - {kernel: look_up, global: [w, h], args: [u, v, table, w, h]}
      - {kernel: look_up, global: [w, h], args: [v, u, table, w, h]}
