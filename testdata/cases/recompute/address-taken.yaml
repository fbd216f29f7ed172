# A kernel keeps the address of the buffer, and a later one reads through that.
# expect: kept=t remark=stored-pointer
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void keep(global float *a, global ulong *place) { *place = (ulong)a; }
      kernel void follow(global const ulong *place, global float *b) { b[get_global_id(0)] = ((global float *)*place)[get_global_id(0)]; }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, init: random, internal: true}
  place: {type: ulong, count: 1, internal: true}
  out: {type: float, count: n, init: random}
  again: {type: float, count: n, init: random}
commands:
  - {kernel: keep, global: 1, args: [t, place]}
  - fence
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: smooth, global: n, args: [t, out, n]}
  - {kernel: follow, global: n, args: [place, again]}
