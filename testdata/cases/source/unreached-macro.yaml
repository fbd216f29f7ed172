# A reserved name in a condition that is never evaluated, which a described device need not know.
# expect: launches<=1
version: 1
programs:
  - options: -DCL_DEVICE_TYPE_GPU
    source: |
      #if defined(CL_DEVICE_TYPE_GPU)
      #define V 1
      #elif defined(CL_DEVICE_TYPE_CPU)
      #define V 2
      #endif
      kernel void k(global int *a) { a[get_global_id(0)] = V; }
buffers: {a: {type: int, count: 64}}
commands:
  - {kernel: k, global: 64, args: [a]}
  - {kernel: k, global: 64, args: [a]}
