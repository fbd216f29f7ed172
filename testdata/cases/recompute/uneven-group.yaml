# A local id is split by a number that does not divide the size of the group.
# expect: launches<=1 kept=t
version: 1
params: {n: 256}
programs:
  - file: kernels.cl
  - source: |
      kernel void spread(global const float *a, global float *b, global float *c) {
        local float seen[10];
        uint i = get_global_id(0), x = get_local_id(0);
        b[get_group_id(0) * 16 + x % 4 * 4 + x / 4] = a[i] + 1;
        seen[x] = a[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        c[i] = seen[9 - x];
      }
buffers:
  a: {type: float, count: n*10, init: random}
  c: {type: float, count: n*10}
  t: {type: float, count: n*16, init: random, internal: true}
  out: {type: float, count: n*16, init: random}
commands:
  - {kernel: spread, global: n * 10, local: 10, args: [a, t, c]}
  - {kernel: smooth, global: n * 16, args: [t, out, n * 16]}
