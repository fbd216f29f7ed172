# Predefined macros and operators outside conditions: as they stand, pasted, made strings, and named by pasting.
# expect: launches<=1
version: 1
programs:
  - source: |
      #define JOIN(a, b) a##b
      #define CAT(a, b) JOIN(a, b)
      #define QUOTE(x) #x
      #define TEXT(x) QUOTE(x)
      #ifndef __has_builtin
      #define __has_builtin(x) 0
      #endif
      kernel void add(global int *a) {
        int values[8] = {
          __clang_major__, CAT(__clang_, minor__), CAT(1, __clang_patchlevel__), sizeof(__VERSION__),
          sizeof(TEXT(__x86_64__)), sizeof(TEXT(__SPIR__)), __has_builtin(__builtin_ia32_rdtsc), __OPENCL_C_VERSION__ + FP_ILOGB0 / 2,
        };
        a[get_global_id(0)] += values[get_global_id(0) % 8];
      }
buffers:
  x: {type: int, count: 64}
commands:
  - {kernel: add, global: 64, args: [x]}
  - {kernel: add, global: 64, args: [x]}
