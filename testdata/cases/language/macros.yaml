# The front end takes the branches of the preprocessor that the device's compiler does.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - options: "-D 'GIVEN(x)=(x * ${n})'"
    source: |
      #define VERSION __OPENCL_VERSION__
      kernel void macros(global int *out) {
        int x = __OPENCL_C_VERSION__ + FP_ILOGB0 / 2 + GIVEN(2);
      #if defined(__SPIR__) || defined(cl_khr_gl_msaa_sharing)
        x += 1;
      #endif
      #if VERSION >= 200 || defined(__NV_CL_C_VERSION)
        x += 10;
      #endif
      #ifdef cl_khr_fp16
        x += 100;
      #endif
      #ifdef __x86_64__
        x += 1000;
      #endif
        out[get_global_id(0)] = x;
      }
buffers:
  out: {type: int, count: n}
  mark: {type: int, count: 1}
commands:
  - {kernel: macros, global: n, args: [out]}
  - {fill: mark, value: 1}
