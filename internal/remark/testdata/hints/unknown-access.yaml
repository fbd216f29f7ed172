x-remark: unknown-access
x-run: --fuse=always
x-follow:
  - {hint: "Build the index", change: ["b[at[I]] +=", "b[I] +="]}
  - {hint: "If it must", change: ["t: {", "t: {scope: item, "]}
  - {hint: "If by one", change: ["t: {", "t: {scope: group, ", "global: n,", "global: n, local: 64,"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void put(global const uint *at, global float *b) { b[at[I]] += 1; }
buffers:
  a: {type: float, count: n}
  at: {type: uint, count: n}
  t: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: put, global: n, args: [at, t]}
