# A scalar that is read on the device when the kernel starts.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void scale(global float *x, float by, float2 add) { x[get_global_id(0)] = x[get_global_id(0)] * by + add.y; }
buffers:
  x: {type: float, count: n, init: random}
  factors: {type: float, count: 4, init: random}
  mark: {type: int, count: 1}
commands:
  - {kernel: scale, global: n, args: [x, {load: factors + 1}, {load: factors + 2}]}
  - {fill: mark, value: 1}
