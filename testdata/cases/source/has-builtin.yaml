# The driver's compiler and clang answer __has_builtin differently.
# expect: launches<=1
version: 1
programs:
  - source: |
      #if __has_builtin(__builtin_ia32_rdtsc) || __has_builtin(__builtin_nondeterministic_value)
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
