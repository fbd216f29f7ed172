x-remark: kept-size
x-run: --fuse=always
x-follow:
  - {hint: "Have each work-item", change: ["PART 1000", "PART 8"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      #define I get_global_id(0)
      #define PART 1000
      kernel void pick(global const uint *at, global float *t, global float *y) {
        for (int i = 0; i < PART; i++) t[I * PART + i] = i;
        y[I] = t[I * PART + at[I] % PART];
      }
buffers:
  at: {type: uint, count: n}
  t: {type: float, count: 1000 * n, no_init: true, internal: true}
  y: {type: float, count: n}
commands:
  - {kernel: pick, global: n, args: [at, t, y]}
