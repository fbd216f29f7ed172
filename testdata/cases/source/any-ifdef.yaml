# Any conditional has the driver run a probe, which Mesa's rusticl must survive.
# expect: launches<=1
version: 1
programs:
  - source: |
      #ifndef N
      #define N 1
      #endif
      kernel void one(global int *out) { out[get_global_id(0)] = N; }
buffers:
  out: {type: int, count: 64}
commands:
  - {kernel: one, global: 64, args: [out]}
  - {kernel: one, global: 64, args: [out]}
