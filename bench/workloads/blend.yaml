# Two images of bytes become light, are blended in two dimensions, and are stored as half. Floor: 4 bytes a pixel.
version: 1
params: {w: 4095, h: 4095, items: (w * h + 255) / 256 * 256}
programs: [{file: mixed.cl}]
buffers:
  first: {type: uchar, count: w * h, init: random}
  second: {type: uchar, count: w * h, init: random}
  out: {type: half, count: w * h}
  a: &scratch {type: float, count: w * h, internal: true}
  b: *scratch
  blended: *scratch
commands:
  - {kernel: to_linear, global: items, local: 256, args: [first, a, 2.2, w * h]}
  - {kernel: to_linear, global: items, local: 256, args: [second, b, 2.2, w * h]}
  - {kernel: blend, global: [(w + 31) / 32 * 32, (h + 7) / 8 * 8], local: [32, 8], args: [a, b, blended, 0.25, w, h]}
  - {kernel: to_half, global: items, local: 256, args: [blended, out, w * h]}
