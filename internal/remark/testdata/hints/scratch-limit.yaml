x-remark: scratch-limit
x-run: --fuse=always --scratch-limit=0
x-follow:
  - {hint: "Raise --scratch-limit", change: ["--scratch-limit=0", "--scratch-limit=1000000"]}
version: 1
params: {n: 255}
programs:
  - source: |
      kernel void down(global const float *a, global float *b) { int x = get_global_id(0), y = get_global_id(1); b[y * 255 + x] += a[(y + 1) % 255 * 255 + x]; }
buffers:
  u: {type: float, count: n * n}
  v: {type: float, count: n * n}
commands:
  - {repeat: 3, commands: [{kernel: down, global: [n, n], args: [u, v]}, {kernel: down, global: [n, n], args: [v, u]}]}
