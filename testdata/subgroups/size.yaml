# A kernel that requires sub-groups of 4 fuses with one that has no use for them.
# expect: launches<=1 internalized=t
version: 1
programs:
  - options: -cl-std=CL3.0
    source: |
      __attribute__((intel_reqd_sub_group_size(4)))
      kernel void sums(global const int *a, global int *t) { size_t i = get_global_id(0); t[i] = sub_group_reduce_add(a[i]); }
      kernel void inc(global const int *a, global int *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
buffers:
  a: {type: int, count: 256, init: 1}
  t: {type: int, count: 256, internal: true}
  out: {type: int, count: 256}
commands:
  - {kernel: sums, global: 256, local: 64, args: [a, t]}
  - {kernel: inc, global: 256, local: 64, args: [t, out]}
