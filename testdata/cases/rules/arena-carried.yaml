# One part of the arena passes between launches, one is dead, and one carries a sum from run to run; so the arena stays.
# expect: kept=arena
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)] + 1; }
      kernel void add(global const float *a, global float *b) { b[get_global_id(0)] += a[get_global_id(0)]; }
buffers:
  x: {type: float, count: n, init: random}
  arena: {type: float, count: 4 * n, internal: true}
commands:
  - {kernel: inc, global: n, args: [x, arena + 3]}
  - {kernel: inc, global: n, args: [x, arena + 3 * n]}
  - fence
  - {kernel: add, global: n, args: [arena + 3, arena + 2 * n]}
  - fence
  - {kernel: inc, global: n, args: [arena + 2 * n, x]}
