# A leapfrog scheme on a torus, with both fields in one buffer of doubles.
# expect: launches<=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - source: |
      kernel void kick(global double *f, int w, int h) { int x = get_global_id(0), y = get_global_id(1), i = y * w + x; f[w * h + i] += 0.1 * (f[y * w + (x + 1) % w] - f[(y + 1) % h * w + x]); }
      kernel void drift(global double *f, int w, int h) { int x = get_global_id(0), y = get_global_id(1), i = y * w + x; f[i] += 0.1 * (f[w * h + y * w + (x + w - 1) % w] - f[w * h + (y + h - 1) % h * w + x]); }
buffers:
  f: {type: double, count: 2 * n, init: random}
commands:
  - repeat: 2
    commands:
      - {kernel: kick, global: [w, h], args: [f, w, h]}
      - {kernel: drift, global: [w, h], args: [f, w, h]}
