# The border stores nothing, but still loads from a table, at a place that its own guard keeps in bounds.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - source: |
      kernel void weigh(global const int *a, global int *b, global const int *table, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        bool inside = x > 0 && y > 0 && x < w - 1 && y < h - 1;
        int weight = table[inside && a[i] > 49 ? (x - 1) * (y - 1) : 0];
        if (inside) b[i] = (a[i - 1] + weight * a[i + w]) % 100;
      }
buffers:
  u: {type: int, count: n, init: {random: [1, 99]}}
  v: {type: int, count: n, init: {random: [1, 99]}}
  table: {type: int, count: n, init: random}
commands:
  - repeat: 2
    commands:
      - {kernel: weigh, global: [w, h], args: [u, v, table, w, h]}
      - {kernel: weigh, global: [w, h], args: [v, u, table, w, h]}
