x-remark: ranges
x-run: --fuse=always
x-follow:
  - {hint: "Give both", change: ["global: n / 64, local: 96", "global: n, local: 1024"]}
version: 1
params: {n: 393216}
programs:
  - source: |
      #define I get_global_id(0)
      kernel void swap(global const float *a, global float *b) {
        local float own[1024];
        own[get_local_id(0)] = a[I];
        barrier(CLK_LOCAL_MEM_FENCE);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        b[I] = own[get_local_id(0) ^ 1];
      }
buffers:
  a: {type: float, count: n}
  b: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: swap, global: n, local: 1024, args: [a, t]}
  - {kernel: swap, global: n / 64, local: 96, args: [b, y]}
