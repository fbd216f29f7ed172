# A loop with barriers ends when local memory says so; private arrays and vectors live across them.
# expect: launches==1
version: 1
params: {n: 1024}
programs:
  - file: kernels.cl
  - source: |
      kernel void settle(global const float *a, global float *out) {
        local int left;
        local float tile[32];
        int l = get_local_id(1) * 8 + get_local_id(0), i = get_global_id(1) * 16 + get_global_id(0), rounds = 0;
        float own[3] = {a[i], 1, 2};
        float3 v = cross((float3)(a[i], 1, 2), (float3)(3, a[i], 1));
        if (l == 0) left = 40 + get_group_id(1) % 3 * 30;
        barrier(CLK_LOCAL_MEM_FENCE);
        while (left > 0) {
          tile[l] = own[rounds++ % 3];
          barrier(CLK_LOCAL_MEM_FENCE);
          own[l % 3] += tile[31 - l];
          if (a[i] > 1.1f) atomic_dec(&left);
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[i] = own[0] + own[2] * v.z + v.x * rounds;
      }
buffers:
  a: {type: float, count: n, init: random}
  out: {type: float, count: n, init: random}
commands:
  - {kernel: grow, global: n, args: [a, n]}
  - {kernel: settle, global: [16, n / 16], local: [8, 4], args: [a, out]}
