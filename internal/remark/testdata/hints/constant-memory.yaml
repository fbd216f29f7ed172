x-remark: constant-memory
x-run: --fuse=always
x-follow:
  - {hint: "Pass large", change: ["constant float second[10000] = {3, 4};", "", "global float *y)", "global float *y, constant float *second)", "[t, y]", "[t, y, b]"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      #define I get_global_id(0)
      constant float first[10000] = {1, 2};
      constant float second[10000] = {3, 4};
      kernel void one(global const float *a, global float *b) { b[I] = first[(int)a[I]]; }
      kernel void two(global const float *a, global float *y) { y[I] = second[(int)a[I]]; }
buffers:
  a: {type: float, count: n}
  b: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: one, global: n, args: [a, t]}
  - {kernel: two, global: n, args: [t, y]}
