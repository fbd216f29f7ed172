# Each work-item has many slots, and picks among them by a hash of its data.
version: 1
params: {n: 256, S: 30}
programs:
  - source: |
      kernel void ka(global const int *x, global int *t) { size_t i = get_global_id(0); for (int k = 0; k < S; k++) t[i * S + k] = x[i] * k + 1; }
      kernel void kb(global const int *x, global const int *t, global int *y) { size_t i = get_global_id(0); int r = x[i];
        for (int k = 0; k < S; k++) r = r * 3 % 1001 + t[i * S + (k + (uint)r) % S]; y[i] = r; }
    options: "-DS=${S}"
buffers:
  x: {type: int, count: n, init: random}
  t: {type: int, count: n * S, internal: true, no_init: true}
  y: {type: int, count: n}
commands:
  - {kernel: ka, global: n, args: [x, t]}
  - {kernel: kb, global: n, args: [x, t, y]}
