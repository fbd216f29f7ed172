x-remark: still-needed
x-run: --fuse=always
x-follow:
  - {hint: "Mark the producer's", change: ["u: {", "u: {internal: true, "]}
version: 1
params: {n: 393216}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void both(global const float *a, global float *t, global float *u) {
        local float own[96];
        t[I] = own[get_local_id(0)] = a[I] + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        u[I] = own[get_local_id(0) ^ 1];
      }
      kernel void turn(global const float *a, global float *b) {
        local float own[1024];
        own[get_local_id(0)] = a[get_global_size(0) - 1 - I];
        barrier(CLK_LOCAL_MEM_FENCE);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        b[I] = own[get_local_id(0) ^ 1];
      }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n, internal: true}
  u: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: both, global: n, local: 96, args: [a, t, u]}
  - {kernel: turn, global: n / 64, local: 64, args: [t, y]}
