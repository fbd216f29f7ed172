# The product of two matrices, element by element, transposed and added to a third. Floor: 16 bytes an element.
version: 1
params: {w: 6144, h: 6144, items: (w * h + 255) / 256 * 256}
programs: [{file: mixed.cl}, {file: vector.cl}]
buffers:
  a: &input {type: float, count: w * h, init: random}
  b: *input
  c: *input
  out: {type: float, count: w * h}
  product: &scratch {type: float, count: w * h, internal: true}
  flipped: *scratch
commands:
  - {kernel: mul, global: items, local: 256, args: [a, b, product, w * h]}
  - {kernel: transpose, global: [(w + 15) / 16 * 16, (h + 15) / 16 * 16], local: [16, 16], args: [product, flipped, w, h]}
  - {kernel: add, global: items, local: 256, args: [flipped, c, out, w * h]}
