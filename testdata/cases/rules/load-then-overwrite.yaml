# A loaded scalar is what it was when the kernel started, even if the kernel changes it.
# expect: launches==2
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void shift(global float *a, float by) { a[get_global_id(0)] += by; }
buffers:
  a: {type: float, count: n, init: random}
commands:
  - {kernel: shift, global: n, args: [a, {load: a + 5}]}
