# The linear ids, barrier and atomics that came with OpenCL C 2.0.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - options: -cl-std=CL3.0
    source: |
      kernel void modern(global float *out, global atomic_int *count) {
        local float tile[64];
        float x = get_local_linear_id();
        tile[get_local_id(0)] = ctz((int)get_global_linear_id() + 1);
        tile[get_local_id(0)] += x;
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] += tile[63 - get_local_id(0)];
        atomic_fetch_add_explicit(count, 2, memory_order_relaxed, memory_scope_device);
      }
buffers:
  out: {type: float, count: n, init: random}
  count: {type: int, count: 1}
  mark: {type: int, count: 1}
commands:
  - {kernel: modern, global: n, local: 64, args: [out, count]}
  - {fill: mark, value: 1}
