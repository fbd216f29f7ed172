# Two parts of the arena, one at an odd offset, pass between launches, and the rest is dead.
# expect: device_bytes<=800000
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)] + 1; }
buffers:
  x: {type: float, count: n, init: random}
  arena: {type: float, count: 4 * n, internal: true}
commands:
  - {kernel: inc, global: n, args: [x, arena + 3]}
  - {kernel: inc, global: n, args: [x, arena + 3 * n]}
  - fence
  - {kernel: inc, global: n, args: [arena + 3, arena + 2 * n]}
  - fence
  - {kernel: inc, global: n, args: [arena + 2 * n, x]}
