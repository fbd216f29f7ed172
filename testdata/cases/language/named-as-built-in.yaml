# A kernel may have the name of a built-in, which a driver may then change.
# expect: launches<=2
version: 1
programs:
  - source: |
      kernel void step(global float *a) { a[get_global_id(0)] += 1; }
buffers:
  a: {type: float, count: 65, init: random}
commands:
  - {kernel: step, global: 64, args: [a]}
  - {kernel: step, global: 63, offset: 1, args: [a]}
  - {kernel: step, global: 1, args: [a + 64]}
