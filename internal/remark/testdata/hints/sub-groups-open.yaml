x-remark: sub-groups
x-run: --fuse=always
x-device: {extensions: ["cl_khr_subgroups", "cl_intel_required_subgroup_size"]}
x-follow:
  - {hint: "Give every", change: ["kernel void sums", "__attribute__((intel_reqd_sub_group_size(4))) kernel void sums"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - options: -cl-std=CL2.0
    source: |
      #define I get_global_id(0)
      kernel void sums(global const float *a, global float *b) { b[I] = sub_group_reduce_add(a[I]); }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: sums, global: n, local: 64, args: [a, t]}
  - {kernel: inc, global: n, local: 64, args: [t, y]}
