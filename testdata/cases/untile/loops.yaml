# Two loops fill a tile whose rows are padded.
# expect: launches<=1 internalized=t barriers_removed>=2
version: 1
params: {w: 150, h: 37, n: w * h}
programs:
  - file: kernels.cl
buffers:
  u: {type: float, count: n, init: random}
  t: {type: float, count: n, internal: true}
  v: {type: float, count: n}
commands:
  - {kernel: loops, global: [(w + 7) / 8 * 8, (h + 7) / 8 * 8], local: [8, 8], args: [u, t, w, h]}
  - {kernel: loops, global: [(w + 7) / 8 * 8, (h + 7) / 8 * 8], local: [8, 8], args: [t, v, w, h]}
