# With two elements to a work-item, Intel's CPU runtime stores the second at the wrong place if it is given get_global_id.
# expect: launches<=1
version: 1
params: {n: 3552}
programs:
  - source: |
      kernel void swap(global const uchar *a, global const float *b, global float *out, local float *tile, int n, int w) {
        int i = get_global_id(1) * w + get_global_id(0), l = get_local_id(0);
        float y = b[i];
        tile[l] = a[2 * i + 1] * y;
        barrier(CLK_LOCAL_MEM_FENCE);
        float x = tile[31 - l] - y;
        out[(i ^ 1) < n ? i ^ 1 : i] = isnan(x) ? 1 : clamp(x, -1000.0f, 1000.0f);
      }
buffers:
  a: {type: uchar, count: 2 * n, init: random}
  b: {type: float, count: n, init: random}
  out: {type: float, count: 4 * n}
  other: {type: float, count: 8 * n + 32, internal: true}
commands:
  - {fill: other, value: 1}
  - {fill: out, value: 3}
  - {kernel: swap, global: [96, 37], local: [32, 1], args: [a, b, out, {local: 128}, n, 96]}
