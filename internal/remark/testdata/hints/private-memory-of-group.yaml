x-remark: private-memory
x-run: --fuse=always
x-follow:
  - {hint: "Or use smaller", change: ["local: 1024", "local: 64"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      #define I get_global_id(0)
      kernel void pick(global const float *a, global float *b) {
        float own[100];
        for (int i = 0; i < (int)a[I]; i++) own[i] = a[I] * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        b[I] = own[(int)b[I]];
      }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: pick, global: n, local: 1024, args: [a, t]}
  - {kernel: pick, global: n, local: 1024, args: [t, y]}
