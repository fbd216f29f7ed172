x-remark: mostly-nan
x-run: here verify
x-follow:
  - {hint: "Give the inputs", change: ["init: -1", "init: 1"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      #define I get_global_id(0)
      kernel void root(global const float *a, global float *b) { b[I] = sqrt(a[I]); }
buffers:
  a: {type: float, count: n, init: -1}
  y: {type: float, count: n}
commands:
  - {kernel: root, global: n, args: [a, y]}
