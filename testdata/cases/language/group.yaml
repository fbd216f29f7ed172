# Local arrays, asynchronous copies, atomics in both spaces, and a required group size.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel __attribute__((reqd_work_group_size(8, 4, 1)))
      void group(global const int *a, global int *out, volatile global uint *total, local int *staged) {
        local int bins[4][2];
        int l = get_local_id(1) * 8 + get_local_id(0), first = 32 * (get_group_id(1) * get_num_groups(0) + get_group_id(0));
        if (l < 8) bins[l / 2][l % 2] = 0;
        event_t copied = async_work_group_copy(staged, a + first, 32, 0);
        wait_group_events(1, &copied);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&bins[staged[31 - l] & 3][l & 1], staged[l]);
        atomic_max(total, staged[l]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[first + l] = bins[l & 3][l / 16] + get_local_size(l % 3);
      }
buffers:
  a: {type: int, count: n, init: random}
  out: {type: int, count: n}
  total: {type: uint, count: 1}
  mark: {type: int, count: 1}
commands:
  - {kernel: group, global: [64, n / 64], args: [a, out, total, {local: 128}]}
  - {fill: mark, value: 1}
