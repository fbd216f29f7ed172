x-remark: budget
x-run: --fuse=always
x-follow:
  - {hint: "Keep the scalars", change: ["if (I == t) b[t] += 1;", "b[I] += t;"]}
version: 1
params: {n: 1048576}
programs:
  - source: |
      #define I (int)get_global_id(0)
      kernel void diffuse(global const float *a, global float *b) { b[I] = a[max(I - 1, 0)] * 0.25f + a[I] * 0.5f + a[min(I + 1, 1048575)] * 0.25f; }
      kernel void poke(global float *b, int t) { if (I == t) b[t] += 1; }
buffers:
  a: {type: float, count: n}
  b: {type: float, count: n}
commands:
  - repeat: 150
    as: t
    commands:
      - {kernel: diffuse, global: n, args: [a, b]}
      - {kernel: poke, global: n, args: [b, 2 * t]}
      - {kernel: diffuse, global: n, args: [b, a]}
      - {kernel: poke, global: n, args: [a, 2 * t + 1]}
