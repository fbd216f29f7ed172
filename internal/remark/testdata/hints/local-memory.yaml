x-remark: local-memory
x-run: --fuse=always
x-device: {local_bytes: 32768}
x-follow:
  - {hint: "Use smaller local", change: ["own[6144]", "own[1024]"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      #define I get_global_id(0)
      kernel void swap(global const float *a, global float *b) {
        local float own[6144];
        own[get_local_id(0)] = a[I];
        barrier(CLK_LOCAL_MEM_FENCE);
        b[I] = own[(int)b[I]];
      }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: swap, global: n, local: 64, args: [a, t]}
  - {kernel: swap, global: n, local: 128, args: [t, y]}
