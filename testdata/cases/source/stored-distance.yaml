# One kernel stores the distance between two buffers, and a later one follows it. Every element of o must be 7.
# expect: remark=stored-pointer
version: 1
programs:
  - source: |
      kernel void measure(global uint *a, global uint *b, global long *d) { d[0] = b - a; }
      kernel void follow(global uint *a, global const long *d) { a[d[0] + get_global_id(0)] = 7; }
buffers:
  x: {type: uint, count: 64}
  t: {type: uint, count: 64}
  d: {type: long, count: 1}
  o: {type: uint, count: 64}
commands:
  - {kernel: measure, global: 1, args: [x, t, d]}
  - {fill: t, value: 1}
  - {kernel: follow, global: 64, args: [x, d]}
  - {copy: t, to: o}
  - {fill: d, value: 0}
