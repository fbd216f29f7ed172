# A loop that steps pointers.
# expect: launches==1 internalized=t
version: 1
params: {n: 1024}
programs:
  - source: |
      kernel void twice(global const float *a, global float *b, int w) {
        global const float *p = a + get_global_id(0) * w, *end = p + w;
        b += get_global_id(0) * w;
        while (p < end) *b++ = *p++ * 2;
      }
buffers:
  a: {type: float, count: 64*n, init: random}
  t: {type: float, count: 64*n, internal: true}
  out: {type: float, count: 64*n}
commands:
  - {kernel: twice, global: n, args: [a, t, 64]}
  - {kernel: twice, global: n, args: [t, out, 64]}
