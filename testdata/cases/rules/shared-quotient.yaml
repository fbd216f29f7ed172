# A GPU may contract a division with a sum where that is the quotient's only use; here fusing takes the other away.
# expect: launches==1 internalized=t
version: 1
params: {n: 65536}
programs:
  - source: |
      kernel void quotients(global const float *a, global float *t, global float *b, float by, int g) {
        size_t i = get_global_id(0);
        t[i] = a[i] / by;
        b[i] = t[i] + b[i] / g;
      }
      kernel void twice(global float *b) { b[get_global_id(0)] *= 2; }
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
commands:
  - {kernel: quotients, global: n, args: [a, t, b, 0.75, 3]}
  - {kernel: twice, global: n, args: [b]}
