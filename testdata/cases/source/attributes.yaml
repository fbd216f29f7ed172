# Hints fuse. An attribute that fusec does not know, here from a macro on a prototype, keeps its kernel apart.
# expect: launches==2 remark=attribute
version: 1
params: {n: 64}
programs:
  - options: -w
    source: |
      #define DEEP __attribute__((acme_pipeline_depth(4)))
      DEEP kernel void odd(global int *t);
      __attribute__((vec_type_hint(int4), work_group_size_hint(16, 1, 1))) kernel void ka(global int *t) { t[get_global_id(0)] += 1; }
      kernel __attribute__((always_inline, __unused__, reqd_work_group_size(16, 1, 1))) void kb(global int *t) { t[get_global_id(0)] *= 3; }
      kernel void odd(global int *t) { t[get_global_id(0)] -= 2; }
buffers:
  t: {type: int, count: n + 1, init: 5}
commands:
  - {kernel: ka, global: n, args: [t + 1]}
  - {kernel: kb, global: n, local: 16, args: [t + 1]}
  - {kernel: odd, global: n, args: [t + 1]}
