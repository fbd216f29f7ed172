x-remark: sub-groups
x-run: --fuse=always
x-device: {extensions: ["cl_khr_subgroups", "cl_intel_required_subgroup_size"]}
x-follow:
  - {hint: "Give every", change: ["size(8)", "size(4)"]}
version: 1
params: {n: 4096}
programs:
  - options: -cl-std=CL2.0
    source: |
      #define I get_global_id(0)
      __attribute__((intel_reqd_sub_group_size(4)))
      kernel void fours(global const float *a, global float *b) { b[I] = sub_group_reduce_add(a[I]); }
      __attribute__((intel_reqd_sub_group_size(8)))
      kernel void eights(global const float *a, global float *b) { b[I] = sub_group_reduce_add(a[I]); }
buffers:
  a: {type: float, count: n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: fours, global: n, local: 64, args: [a, t]}
  - {kernel: eights, global: n, local: 64, args: [t, y]}
