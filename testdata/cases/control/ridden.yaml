# A trip like that of conjugate gradients. On a GPU it is rotated, and its first launch also copies what the second overwrites.
# expect: internalized=t
version: 1
params: {n: 16384}
programs:
  - file: kernels.cl
  - source: |
      kernel void total(global const float *sums, global float *out) {
        local float part[64];
        int l = get_local_id(0);
        part[l] = sums[l] + sums[l + 64] + sums[l + 128] + sums[l + 192];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) *out = part[0] + part[17] + part[63];
      }
      kernel void ratio(global const float *a, global const float *b, global float *out) { *out = *a / (fabs(*a) + fabs(*b)); }
      kernel void advance(global float *y, global const float *x, global const float *by) { y[get_global_id(0)] -= *by * x[get_global_id(0)]; }
      kernel void turn(global float *p, global const float *r, global const float *by) { p[get_global_id(0)] = r[get_global_id(0)] + *by * p[get_global_id(0)]; }
buffers:
  p: {type: float, count: n, init: random}
  r: {type: float, count: n, init: random}
  q: {type: float, count: n, internal: true}
  sums: {type: float, count: 256, internal: true}
  t: {type: float, count: 1, internal: true}
  next: {type: float, count: 1, internal: true}
  by: {type: float, count: 1, internal: true}
  norm: {type: float, count: 1, init: 3}
  left: {type: int, count: 1}
commands:
  - {fill: left, value: 5}
  - while: left
    limit: 8
    commands:
      - {kernel: smooth, global: n, args: [p, q]}
      - {kernel: sum, global: n, local: 64, args: [q, sums]}
      - {kernel: total, global: 64, local: 64, args: [sums, t]}
      - {kernel: ratio, global: 1, args: [norm, t, by]}
      - {kernel: advance, global: n, args: [r, q, by]}
      - {kernel: sum, global: n, local: 64, args: [r, sums]}
      - {kernel: total, global: 64, local: 64, args: [sums, next]}
      - {kernel: count_down, global: 1, args: [left]}
      - {kernel: ratio, global: 1, args: [next, norm, by]}
      - {copy: next, to: norm}
      - {kernel: turn, global: n, args: [p, r, by]}
