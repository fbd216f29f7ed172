# Small launches that write where data says follow each other in one work-group.
# expect: launches==1
version: 1
params: {n: 1500}
programs:
  - file: kernels.cl
buffers:
  a: {type: float, count: n, init: random}
  b: {type: float, count: n}
  from: {type: int, count: n, init: {random: [0, 3]}}
commands:
  - repeat: 4
    commands:
      - {kernel: scatter, global: n, args: [a, b, from]}
      - {kernel: scatter, global: n, args: [b, a, from]}
