# The last trip of each loop is peeled off. What the loops carry must reach it, also where some items skip a loop.
# expect: launches==1
version: 1
params: {n: 5003}
programs:
  - source: |
      kernel void twice(global const float *a, global float *b, int n) {
        int i = get_global_id(0);
        if (i < n) b[i] = 2 * a[i];
      }
      kernel void carry(global const float *b, global float *out, int n) {
        local float part[16];
        int l = get_local_id(0), trips = 0;
        float older = 1, newer = 2, most = -1;
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
          float next = 0.5f * older + b[i];
          older = newer, newer = next, trips += b[i] > 1;
        }
        if (l != 3)
          for (int i = get_global_id(0); i < n - 40; i += get_global_size(0)) most = fmax(most, newer * b[i]);
        part[l] = older + 3 * newer + trips + most;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = part[15 - l];
      }
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n}
  out: {type: float, count: 64}
commands:
  - {kernel: twice, global: n, args: [a, b, n]}
  - {kernel: carry, global: 64, local: 16, args: [b, out, n]}
