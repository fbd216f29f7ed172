# Smaller work-groups, and those of two dimensions, are packed into larger ones.
# expect: launches==1 internalized=t,u
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void rotate_group(global const float *a, global float *b, local float *tile, int rounds) {
        int l = get_local_id(0) + get_local_size(0) * get_local_id(1), size = get_local_size(0) * get_local_size(1);
        int i = size * (get_group_id(0) + get_num_groups(0) * get_group_id(1)) + l;
        float x = a[i];
        for (int r = 0; r < rounds; r++) { tile[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x = x / 2 + tile[(l + 1) % size] / 4; barrier(CLK_LOCAL_MEM_FENCE); }
        b[i] = x;
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  u: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: rotate_group, global: n, local: 16, args: [a, t, {local: 64}, 40]}
  - {kernel: rotate_group, global: n, local: 64, args: [t, u, {local: 256}, 2]}
  - {kernel: rotate_group, global: [64, n / 64], local: [8, 4], args: [u, out, {local: 128}, 3]}
