# Kernels that run from their source get guards too: one with local memory, one that is unreadable, and one with an offset.
# expect: remark=unreadable
version: 1
params: {n: 65536}
programs: [{file: kernels.cl}, {source: "__attribute__((overloadable)) float fdim(float a, float b) { return a + b; } kernel void opaque(global float *a) { a[get_global_id(0)] = fdim(a[get_global_id(0)], 0.25f); }"}]
buffers:
  x: {type: float, count: n, init: random}
  sums: {type: float, count: n / 64}
  left: {type: int, count: 1}
commands:
  - {fill: left, value: 3}
  - while: left
    limit: 50
    commands:
      - {kernel: sum, global: n, local: 64, args: [x, sums]}
      - {kernel: opaque, global: n, args: [x]}
      - fence
      - {kernel: add, global: n / 64, args: [sums, x + 3, x + 3]}
      - fence
      - {kernel: count_down, global: 1, args: [left]}
