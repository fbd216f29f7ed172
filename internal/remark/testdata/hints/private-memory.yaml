x-remark: private-memory
x-run: --fuse=always
x-follow:
  - {hint: "Use smaller private", change: ["own[3000]", "own[1000]"]}
version: 1
params: {n: 4096}
programs:
  - source: |
      #define I get_global_id(0)
      kernel void pick(global const float *a, global float *b) {
        float own[3000];
        for (int i = 0; i < (int)a[I]; i++) own[i] = a[I] * i;
        b[I] = own[(int)b[I]];
      }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: pick, global: n, args: [a, t]}
  - {kernel: pick, global: n, args: [t, y]}
