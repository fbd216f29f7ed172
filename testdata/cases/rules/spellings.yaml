# However an index is spelled, it is the same index.
# expect: launches==1 internalized=t,u,v
version: 1
params: {n: 60000}
programs:
  - source: |
      kernel void by_rows(global const float *a, global float *b, int w) { int i = get_global_id(0); b[i / w * w + i % w] = a[i] + 1; }
      kernel void by_bits(global const float *a, global float *b) { uint i = get_global_id(0); b[(i >> 4 << 4) | (i & 15)] = a[i ^ 0] * 3; }
      kernel void by_groups(global const float *a, global float *b) { a += get_group_id(0) * get_local_size(0); b[get_global_id(0)] = a[get_local_id(0)] - 2; }
      kernel void by_plane(global const float *a, global float *b, int w) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x < w) b[mad24(y, w, x)] = a[y * w + x] * a[x + w * y];
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  u: {type: float, count: n, internal: true}
  v: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: by_rows, global: n, args: [a, t, 100]}
  - {kernel: by_bits, global: n, args: [t, u]}
  - {kernel: by_groups, global: n, local: 50, args: [u, v]}
  - {kernel: by_plane, global: [112, n / 100], local: [16, 4], args: [v, out, 100]}
