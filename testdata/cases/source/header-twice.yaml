# A header is included twice, under different macros, and names another by one of those. A third includes itself.
# expect: launches<=1
version: 1
programs:
  - options: -Werror -I header-twice
    source: |
      #define NAME first
      #define WANTED cl_khr_fp16
      #define BODY "sum.h"
      #include "template.h"
      #define NAME second
      #define WANTED __clang_major__ > 15 || __has_extension(c_alignas)
      #define BODY <product.h>
      #include "template.h"
      kernel void count(global int *a) {
      #include "down.h"
        a[get_global_id(0)] += __LINE__ > 0;
      }
buffers:
  x: {type: int, count: 64, init: random}
commands:
  - {kernel: first, global: 64, args: [x]}
  - {kernel: second, global: 64, args: [x]}
  - {kernel: count, global: 64, args: [x]}
