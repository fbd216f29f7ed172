# A launch with an offset keeps the required size, fused and in its wrapper.
# expect: launches<=1
version: 1
programs:
  - options: -cl-std=CL3.0
    source: |
      __attribute__((intel_reqd_sub_group_size(4)))
      kernel void size(global int *t) { t[get_global_id(0)] = get_sub_group_size(); }
buffers:
  plain: {type: int, count: 128}
  moved: {type: int, count: 128}
commands:
  - {kernel: size, global: 64, local: 64, args: [plain]}
  - {kernel: size, global: 64, local: 64, args: [moved + 1]}
