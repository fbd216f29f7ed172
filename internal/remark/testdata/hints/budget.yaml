x-remark: budget
x-run: --fuse=always
x-follow:
  - {hint: "Simplify the indices", change: ["kernel: knot", "kernel: plain"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void knot(global const int *x, global int *y, int t) {
        int i = get_global_id(0), a = (i * 7 + t) % 61, b = (i / 13 + a * 5) % 67, c = (a * b + i / 3) % 11;
        y[(a * 67 + b + (i % 5 - 2) / 3 + 1) % 4096] = x[((i - t) % 29 * 31 + b / 7 + c + 4096) % 4096] + y[(b * 61 + a) % 4096]; }
      kernel void plain(global const int *x, global int *y, int t) { int i = get_global_id(0); y[i] += x[i] + t; }
buffers:
  a: {type: int, count: n}
  b: {type: int, count: n}
commands:
  - repeat: 20
    as: t
    commands:
      - {kernel: knot, global: n, local: 64, args: [a, b, 2 * t]}
      - {kernel: knot, global: n, local: 64, args: [b, a, 2 * t + 1]}
