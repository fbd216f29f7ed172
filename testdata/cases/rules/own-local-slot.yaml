# Work-items of different groups never meet in local memory.
# expect: launches==1 barriers_removed==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void stage(global float *a) {
        local float tile[64];
        tile[get_local_id(0)] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(0)] = 2 * tile[get_local_id(0)];
      }
buffers:
  a: {type: float, count: n, init: random}
commands:
  - {kernel: stage, global: n, local: 64, args: [a]}
