x-remark: local-race
x-follow:
  - {hint: "Put a barrier", change: ["/* lockstep */", "barrier(CLK_LOCAL_MEM_FENCE);"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      kernel void racing(global const float *a, global float *b) {
        local float t[32];
        t[get_local_id(0)] = a[get_global_id(0)];
        /* lockstep */
        b[get_global_id(0)] = t[31 - get_local_id(0)];
      }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: racing, global: n, local: 32, args: [t, y]}
