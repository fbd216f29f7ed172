# A range that is one work-item wide has no first id to step along.
# expect: launches<=2
version: 1
params: {h: 45}
programs:
  - file: kernels.cl
  - source: |
      kernel void across(global float *a) {
        local float tile[5];
        tile[get_local_id(1)] = a[get_global_id(1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(1)] = tile[4 - get_local_id(1)];
      }
buffers:
  a: {type: float, count: h, init: random}
  t: {type: float, count: h, internal: true}
  out: {type: float, count: h}
commands:
  - {kernel: torus, global: [1, h], args: [a, t, 1, h]}
  - {kernel: torus, global: [1, h], args: [t, out, 1, h]}
  - {kernel: across, global: [1, h], local: [1, 5], args: [out]}
