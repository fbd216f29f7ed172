# A kernel with a local array runs from its own source with a pointer into the middle of a buffer.
# expect: launches==1
version: 1
params: {n: 262144}
programs:
  - source: |
      kernel void __attribute__((reqd_work_group_size(64, 1, 1)))
      flip(global const float *const a, // (read only)
           global float *restrict b, const int rounds) /* odd */ {
        local float tile[64];
        for (int r = 0; r < rounds; r++) {
          tile[get_local_id(0)] = r ? b[get_global_id(0)] : a[get_global_id(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
          b[get_global_id(0)] = tile[63 - get_local_id(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
        }
      }
buffers:
  a: {type: float, count: n+3, init: random}
  b: {type: float, count: n+1}
  rounds: {type: int, count: 2, init: [0, 21]}
  mark: {type: int, count: 1}
commands:
  - {kernel: flip, global: n, local: 64, args: [a + 3, b + 1, {load: rounds + 1}]}
  - {fill: mark, value: 1}
