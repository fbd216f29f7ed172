# An extension's macro is named only by token pasting.
# expect: launches<=1
version: 1
programs:
  - source: |
      #define HAS(e) cl_khr_##e
      #if HAS(fp16)
      #define STEP 2
      #else
      #define STEP 4
      #endif
      kernel void add(global int *a) { a[get_global_id(0)] += STEP; }
buffers:
  x: {type: int, count: 64}
commands:
  - {kernel: add, global: 64, args: [x]}
  - {kernel: add, global: 64, args: [x]}
