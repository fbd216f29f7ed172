# A pointer that cannot be traced keeps its kernel unfused.
# expect: launches==2 remark=stored-pointer
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void inc(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = a[i] + 1; }
      kernel void choose(global const float *a, global const float *b, global float *out) {
        global const float *from[3] = {a, b, a};
        out[get_global_id(0)] = from[get_global_id(0) % 3][get_global_id(0)];
      }
buffers:
  a: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  out: {type: float, count: n}
commands:
  - {kernel: inc, global: n, args: [a, t]}
  - {kernel: choose, global: n, args: [a, t, out]}
